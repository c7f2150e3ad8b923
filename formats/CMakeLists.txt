find_path(YAML_CPP_INCLUDE_DIR yaml-cpp/yaml.h REQUIRED)
find_library(YAML_CPP_ARCHIVE NAMES libyaml-cpp.a yaml-cpp REQUIRED)

gpuready_library(formats SMALL LINKS model ${YAML_CPP_ARCHIVE})
target_include_directories(formats SYSTEM PRIVATE ${YAML_CPP_INCLUDE_DIR})
