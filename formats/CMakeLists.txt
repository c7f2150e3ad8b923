find_path(YAML_CPP_INCLUDE_DIR yaml-cpp/yaml.h REQUIRED)
find_library(YAML_CPP_ARCHIVE NAMES libyaml-cpp.a yaml-cpp REQUIRED)
find_path(TOML_INCLUDE_DIR toml++/toml.h REQUIRED)

gpuready_library(formats SMALL ALONE toml_reader.cpp LINKS model ${YAML_CPP_ARCHIVE})
target_include_directories(formats SYSTEM PRIVATE ${YAML_CPP_INCLUDE_DIR} ${TOML_INCLUDE_DIR})
