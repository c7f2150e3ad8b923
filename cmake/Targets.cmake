# How every folder and program of the project is declared.

find_package(Threads REQUIRED)

add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers -ffunction-sections -fdata-sections)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  # g++ 12 reports impossible overlaps inside std::string (GCC bugs 105329 and 105651).
  add_compile_options(-Wno-restrict)
endif()
if(GPUREADY_WERROR)
  add_compile_options(-Werror)
endif()
add_link_options(-Wl,--gc-sections -Wl,--as-needed)
include_directories(${PROJECT_SOURCE_DIR})

# The standard headers, precompiled once for each level of optimisation.
file(CONFIGURE OUTPUT no_code.cpp CONTENT "")
foreach(headers headers_fast headers_small)
  add_library(${headers} OBJECT ${PROJECT_BINARY_DIR}/no_code.cpp)
  target_precompile_headers(${headers} PRIVATE <algorithm> <chrono> <functional> <future> <map> <memory> <optional>
                                               <set> <span> <string> <thread> <variant> <vector>)
endforeach()
target_compile_options(headers_small PRIVATE $<$<CONFIG:Release>:-Os>)

# Everything that is shipped, without the tests.
add_custom_target(product)

# gpuready_library(NAME [REGISTERS] [SMALL] [FOLDERS dir...] [ALONE file...] [LINKS library...])
#
# Builds every .cpp of FOLDERS (default: the current one) as unity files, which parse the standard headers once.
# ALONE files are compiled apart. REGISTERS is for code that nothing refers to because it registers itself: a
# program gets all of it by naming the library among its own LINKS. SMALL is for code that runs once, on a few
# facts: optimised for size, it compiles a third sooner and is less to load.
function(gpuready_library name)
  cmake_parse_arguments(ARG "REGISTERS;SMALL" "" "FOLDERS;ALONE;LINKS" ${ARGN})
  if(NOT ARG_FOLDERS)
    set(ARG_FOLDERS .)
  endif()
  if(ARG_REGISTERS)
    add_library(${name} OBJECT)
  else()
    add_library(${name} STATIC)
  endif()
  set_target_properties(${name} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  foreach(folder ${ARG_FOLDERS})
    get_filename_component(path ${folder} ABSOLUTE)
    get_filename_component(group ${path} NAME)
    file(GLOB sources CONFIGURE_DEPENDS ${path}/*.cpp)
    list(FILTER sources EXCLUDE REGEX "main\\.cpp$")
    target_sources(${name} PRIVATE ${sources})
    set_source_files_properties(${sources} PROPERTIES UNITY_GROUP ${group})
  endforeach()
  if(ARG_ALONE)
    set_source_files_properties(${ARG_ALONE} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  endif()
  target_link_libraries(${name} PUBLIC ${ARG_LINKS})
  if(ARG_SMALL)
    target_compile_options(${name} PRIVATE $<$<CONFIG:Release>:-Os>)
    target_precompile_headers(${name} REUSE_FROM headers_small)
  else()
    target_precompile_headers(${name} REUSE_FROM headers_fast)
  endif()
endfunction()

# gpuready_program(NAME [HELPER] SOURCES file... LINKS library...)
#
# A shipped executable. It carries its own libstdc++: images and HIP builds bring theirs, often older.
function(gpuready_program name)
  cmake_parse_arguments(ARG HELPER "" "SOURCES;LINKS" ${ARGN})
  add_executable(${name} ${ARG_SOURCES})
  target_link_libraries(${name} PRIVATE ${ARG_LINKS})
  target_link_options(${name} PRIVATE -static-libstdc++ -static-libgcc)
  add_dependencies(product ${name})
  if(ARG_HELPER)
    install(TARGETS ${name} DESTINATION libexec/gpuready)
  else()
    install(TARGETS ${name} DESTINATION bin)
  endif()
endfunction()

# Sets VARIABLE to all the folders below the current one, and the current one itself.
function(gpuready_folders variable)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  list(TRANSFORM sources REPLACE "/[^/]*$" "")
  list(REMOVE_DUPLICATES sources)
  set(${variable} ${sources} PARENT_SCOPE)
endfunction()
