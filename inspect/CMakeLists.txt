find_path(ZLIB_INCLUDE_DIR zlib.h REQUIRED)
find_path(ZSTD_INCLUDE_DIR zstd.h REQUIRED)
find_path(ARCHIVE_INCLUDE_DIR archive.h REQUIRED)
find_library(ZLIB_STATIC libz.a)
find_library(ZSTD_STATIC libzstd.a)

# The probe's static helper links this too.
gpuready_library(inspect FOLDERS code listing LINKS queries)
target_include_directories(inspect SYSTEM PRIVATE ${ZLIB_INCLUDE_DIR} ${ZSTD_INCLUDE_DIR})
if(ZLIB_STATIC AND ZSTD_STATIC)
  target_link_libraries(inspect PUBLIC ${ZLIB_STATIC} ${ZSTD_STATIC})
else()
  target_compile_definitions(inspect PRIVATE GPUREADY_OPEN_DECOMPRESSORS)
endif()

# Few machines have libarchive, so it is carried where a static one links. A package may need nothing but the C library.
set(ARCHIVE_LIBRARIES "")
foreach(name archive bz2 lzma zstd z nettle crypto iconv acl)
  find_library(STATIC_${name} lib${name}.a)
  if(STATIC_${name})
    list(APPEND ARCHIVE_LIBRARIES ${STATIC_${name}})
  endif()
endforeach()
include(CheckCXXSourceCompiles)
set(CMAKE_REQUIRED_INCLUDES ${ARCHIVE_INCLUDE_DIR})
set(CMAKE_REQUIRED_LIBRARIES ${ARCHIVE_LIBRARIES} Threads::Threads ${CMAKE_DL_LIBS})
check_cxx_source_compiles("#include <archive.h>
                           int main() { return archive_read_support_format_zip(archive_read_new()); }" ARCHIVE_IS_STATIC)
if(NOT ARCHIVE_IS_STATIC AND NOT GPUREADY_OLDEST_GLIBC)
  find_library(ARCHIVE_SHARED archive REQUIRED)
  set(ARCHIVE_LIBRARIES ${ARCHIVE_SHARED})
endif()

# Archives and images.
gpuready_library(inspect_helper FOLDERS helper LINKS inspect ${ARCHIVE_LIBRARIES} ${CMAKE_DL_LIBS})
target_include_directories(inspect_helper SYSTEM PRIVATE ${ARCHIVE_INCLUDE_DIR})
gpuready_program(gpuready-inspect HELPER SOURCES helper/main.cpp LINKS inspect_helper)
