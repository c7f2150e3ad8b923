# aarch64, on Debian 12: its cross compiler and arm64 libraries, and so its glibc.
include(${CMAKE_CURRENT_LIST_DIR}/fetch.cmake)
set(GPUREADY_OLDEST_GLIBC 2.36)

gpuready_from_debian(arm64 arm64 libacl1-dev libarchive-dev libboost1.81-dev libbz2-dev libcli11-dev libdrm-dev
                     libfmt-dev libgmock-dev libgtest-dev libhwloc-dev liblzma-dev libnghttp2-dev libssl-dev
                     libtomlplusplus-dev libvulkan-dev libyaml-cpp-dev libzstd-dev nettle-dev nlohmann-json3-dev
                     opencl-c-headers zlib1g-dev)
# Debian's cpp-httplib is only a shared library. This one is a header, and so serves any processor.
gpuready_from_conda(httplib cpp-httplib=0.43)
file(COPY ${httplib}/include/httplib.h DESTINATION ${arm64}/usr/include)

set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_CXX_COMPILER aarch64-linux-gnu-g++)
set(CMAKE_CXX_STANDARD_INCLUDE_DIRECTORIES ${arm64}/usr/include/aarch64-linux-gnu)
set(CMAKE_CROSSCOMPILING_EMULATOR qemu-aarch64-static -L /usr/aarch64-linux-gnu)
set(CMAKE_FIND_ROOT_PATH ${arm64})
set(ENV{PKG_CONFIG_SYSROOT_DIR} ${arm64})
set(ENV{PKG_CONFIG_LIBDIR} ${arm64}/usr/lib/aarch64-linux-gnu/pkgconfig)
