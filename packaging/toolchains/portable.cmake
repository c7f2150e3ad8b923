# x86_64 with glibc 2.28: conda-forge's compiler, sysroot and libraries.
include(${CMAKE_CURRENT_LIST_DIR}/fetch.cmake)
set(GPUREADY_OLDEST_GLIBC 2.28)

gpuready_from_conda(compiler gxx_linux-64=12 sysroot_linux-64=${GPUREADY_OLDEST_GLIBC})
# Of libdrm and hwloc only the headers are used. hwloc's pkg-config file asks for libxml2's.
gpuready_from_conda(libraries cli11=2.3 cpp-httplib=0.43 fmt=9.1 libarchive libboost-headers=1.82 libdrm libhwloc
                    liblzma-static libnghttp2-static libopenssl-static=3 libvulkan-headers libxml2-devel
                    nlohmann_json=3.11 opencl-headers tomlplusplus=3.3 yaml-cpp=0.7 yaml-cpp-static=0.7 zlib zstd-static)

set(CMAKE_SYSTEM_PROCESSOR x86_64)
set(CMAKE_CXX_COMPILER ${compiler}/bin/x86_64-conda-linux-gnu-g++)
set(CMAKE_CROSSCOMPILING_EMULATOR env)
set(CMAKE_FIND_ROOT_PATH ${libraries} ${compiler}/x86_64-conda-linux-gnu/sysroot)
set(ENV{PKG_CONFIG_LIBDIR} ${libraries}/lib/pkgconfig:${libraries}/share/pkgconfig)
