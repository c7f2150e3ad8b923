find_package(GTest REQUIRED)

foreach(folder amdsim standins fuzz)
  add_subdirectory(${folder})
endforeach()

file(GLOB unit_sources CONFIGURE_DEPENDS unit/*.cpp)
add_executable(unit_tests ${unit_sources})
set_target_properties(unit_tests PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 12)
target_compile_options(unit_tests PRIVATE -O0)  # Test code is dear to optimise, and gains nothing by it.
target_compile_definitions(unit_tests PRIVATE GPUREADY_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(unit_tests PRIVATE ${GPUREADY_LIBRARIES} probe_sections probe_dynamic GTest::gmock_main)
add_test(NAME unit_tests COMMAND unit_tests)
