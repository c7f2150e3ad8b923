gpuready_library(daemon FOLDERS . kubernetes ALONE messages.cpp LINKS checkup report container)

# Distributions split cpp-httplib into a header and a shared library that loads OpenSSL, zlib, brotli and libstdc++.
# The doctor must start fast and run without those, so only the helper that `serve` becomes links it.
find_path(HTTPLIB_INCLUDE_DIR httplib.h REQUIRED)
file(STRINGS ${HTTPLIB_INCLUDE_DIR}/httplib.h httplib_is_whole REGEX "^inline Server::Server\\(\\)")

gpuready_library(daemon_http FOLDERS http ALONE http/protocol.cpp http/fetch.cpp LINKS base)
target_include_directories(daemon_http SYSTEM PRIVATE ${HTTPLIB_INCLUDE_DIR})
gpuready_program(gpuready-serve HELPER SOURCES main.cpp LINKS daemon daemon_http rules)

if(httplib_is_whole)
  set(OPENSSL_USE_STATIC_LIBS ON)
  find_package(OpenSSL REQUIRED)
  target_compile_definitions(daemon_http PRIVATE CPPHTTPLIB_OPENSSL_SUPPORT GPUREADY_OWN_OPENSSL)
else()
  find_package(OpenSSL REQUIRED)
  # The library's own definitions decide the layout of its classes.
  find_package(PkgConfig REQUIRED)
  pkg_search_module(HTTPLIB IMPORTED_TARGET cpp-httplib httplib)
  if(HTTPLIB_FOUND)
    target_link_libraries(daemon_http PRIVATE PkgConfig::HTTPLIB)
  else()
    find_package(httplib REQUIRED)
    target_link_libraries(daemon_http PRIVATE httplib::httplib)
  endif()
  # Its strings and exceptions cross into our code, so both must use the one libstdc++.
  get_target_property(link_options gpuready-serve LINK_OPTIONS)
  list(FILTER link_options EXCLUDE REGEX "^-static-lib")
  set_target_properties(gpuready-serve PROPERTIES LINK_OPTIONS "${link_options}")
endif()
target_link_libraries(daemon_http PRIVATE OpenSSL::SSL)

find_path(NGHTTP2_INCLUDE_DIR nghttp2/nghttp2.h REQUIRED)
find_library(NGHTTP2_ARCHIVE NAMES libnghttp2.a nghttp2 REQUIRED)
target_include_directories(daemon_http SYSTEM PRIVATE ${NGHTTP2_INCLUDE_DIR})
target_link_libraries(daemon_http PRIVATE ${NGHTTP2_ARCHIVE})

set(deploy ${PROJECT_SOURCE_DIR}/deploy)
install(FILES ${deploy}/systemd/gpuready.service DESTINATION lib/systemd/system)
install(FILES ${deploy}/systemd/gpuready.sysusers DESTINATION lib/sysusers.d RENAME gpuready.conf)
install(DIRECTORY ${deploy} DESTINATION share/gpuready USE_SOURCE_PERMISSIONS)
