# What is installed beside the programs, and how CPack wraps it all. scripts/package is the one command.

# The manual page and the completions come from the executable's own table of commands.
function(gpuready_generated name destination)
  add_custom_command(OUTPUT ${name} COMMAND gpuready ${ARGN} > ${name} DEPENDS gpuready)
  target_sources(manual PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${name})
  get_filename_component(installed_name ${destination} NAME)
  get_filename_component(folder ${destination} DIRECTORY)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${name} DESTINATION share/${folder} RENAME ${installed_name})
endfunction()

add_custom_target(manual ALL)
add_dependencies(product manual)
gpuready_generated(gpuready.1 man/man1/gpuready.1 manual-page)
gpuready_generated(completions.bash bash-completion/completions/gpuready completions bash)
gpuready_generated(completions.fish fish/vendor_completions.d/gpuready.fish completions fish)
# Debian's zsh looks in the first folder, and everyone else's in the second.
gpuready_generated(completions.zsh zsh/vendor-completions/_gpuready completions zsh)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/completions.zsh DESTINATION share/zsh/site-functions RENAME _gpuready)

install(FILES ../CHANGELOG.md ../LICENSE ../NOTICE ../README.md DESTINATION share/doc/gpuready)
install(DIRECTORY ../docs ../examples DESTINATION share/doc/gpuready)

set(CPACK_PACKAGE_CONTACT "The gpuready project")
set(CPACK_PACKAGE_VENDOR ${CPACK_PACKAGE_CONTACT})
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Finds why a GPU does not compute, repairs it, and proves that it works")
set(CPACK_PACKAGE_DESCRIPTION "gpuready checks drivers, device access, runtimes and containers for AMD,
NVIDIA, Intel and Arm GPUs, and runs a kernel on each GPU.")
set(CPACK_PACKAGE_FILE_NAME gpuready-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_GENERATOR TGZ DEB RPM)
set(CPACK_STRIP_FILES ON)

# Installing the doctor must not change the machine that it examines, so nothing but the C library is a dependency.
if(NOT GPUREADY_OLDEST_GLIBC)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
else()
  set(CPACK_DEBIAN_PACKAGE_DEPENDS "libc6 (>= ${GPUREADY_OLDEST_GLIBC})")
endif()
string(REPLACE x86_64 amd64 CPACK_DEBIAN_PACKAGE_ARCHITECTURE ${CMAKE_SYSTEM_PROCESSOR})
string(REPLACE aarch64 arm64 CPACK_DEBIAN_PACKAGE_ARCHITECTURE ${CPACK_DEBIAN_PACKAGE_ARCHITECTURE})
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION utils)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libdrm2, libhwloc15")

set(CPACK_RPM_FILE_NAME RPM-DEFAULT)
set(CPACK_RPM_PACKAGE_ARCHITECTURE ${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_RPM_PACKAGE_LICENSE Apache-2.0)
set(CPACK_RPM_PACKAGE_GROUP System/Monitoring)
set(CPACK_RPM_PACKAGE_DESCRIPTION ${CPACK_PACKAGE_DESCRIPTION})
set(CPACK_RPM_PACKAGE_AUTOPROV OFF)
set(CPACK_RPM_SPEC_MORE_DEFINE "%define _build_id_links none\n%define __strip /bin/true")
set(CPACK_RPM_EXCLUDE_FROM_AUTO_FILELIST_ADDITION
    /usr/libexec /usr/lib/systemd /usr/lib/systemd/system /usr/lib/udev /usr/lib/udev/rules.d
    /usr/share/man /usr/share/man/man1 /usr/share/bash-completion /usr/share/bash-completion/completions)
include(CPack)
