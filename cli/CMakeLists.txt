find_path(CLI11_INCLUDE_DIR CLI/CLI.hpp REQUIRED)

gpuready_library(cli REGISTERS SMALL ALONE parser.cpp LINKS ${GPUREADY_LIBRARIES})
target_include_directories(cli SYSTEM PRIVATE ${CLI11_INCLUDE_DIR})

gpuready_program(gpuready SOURCES main.cpp LINKS cli ${GPUREADY_LIBRARIES})
