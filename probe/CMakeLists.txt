# libdrm and hwloc are opened at run time, so that the doctor still answers where they are missing or broken.
find_package(PkgConfig REQUIRED)
pkg_check_modules(DRM REQUIRED libdrm)
pkg_check_modules(HWLOC REQUIRED hwloc>=2)

# Starts the probe, and holds what its sections share.
gpuready_library(probe LINKS queries)

# What any process can read, a static one too.
gpuready_folders(section_folders)
list(FILTER section_folders INCLUDE REGEX "/probe/(core|sections)")
gpuready_library(probe_sections REGISTERS FOLDERS ${section_folders} LINKS probe formats inspect udev)

# What needs dlopen or NSS.
gpuready_library(probe_dynamic REGISTERS FOLDERS dynamic LINKS probe)
target_include_directories(probe_dynamic SYSTEM PRIVATE ${DRM_INCLUDE_DIRS} ${HWLOC_INCLUDE_DIRS})

# What stands in for NSS in the static helper.
gpuready_library(probe_static REGISTERS FOLDERS static LINKS probe)

gpuready_program(gpuready-probe HELPER SOURCES main.cpp LINKS probe_sections probe_dynamic)

# For /proc/config.gz. It is linked statically, as the helper that runs inside images must be.
find_library(ZLIB_ARCHIVE NAMES libz.a z REQUIRED)
target_link_libraries(probe_sections PUBLIC ${ZLIB_ARCHIVE})
