gpuready_library(docker SMALL LINKS formats)

# Mounted into containers on hosts that have NVIDIA's OpenCL library but no file that registers it.
configure_file(nvidia.icd ${PROJECT_BINARY_DIR}/nvidia.icd COPYONLY)
install(FILES nvidia.icd DESTINATION libexec/gpuready)
