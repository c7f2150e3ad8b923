#pragma once

// The part of HIP's module API that is used. It mirrors CUDA's driver API, so each entry has both names.

#include "kernels/worker/vendor_library.hpp"

namespace gpuready::driver {

using Address = void*;  // CUDA spells it as a 64-bit integer, which is passed the same way.

inline constexpr int kOutOfMemory = 2;
inline constexpr int kCudaDeviceUnavailable = 46;
inline constexpr int kNoDevice = 100;
inline constexpr int kInvalidDevice = 101;
inline constexpr int kCudaCapabilityMajor = 75;
inline constexpr int kCudaCapabilityMinor = 76;
inline constexpr unsigned kNonBlockingStream = 1;
inline constexpr size_t kHipPropertiesRoom = 16384;  // More than hipDeviceProp_t takes in any version.
inline constexpr size_t kHipNameSize = 256;          // The first field of hipDeviceProp_t.

inline constexpr Entry<int(unsigned)> kInit{"hipInit", "cuInit"};
inline constexpr Entry<int(int*)> kVersion{"hipRuntimeGetVersion", "cuDriverGetVersion"};
inline constexpr Entry<int(int*)> kDeviceCount{"hipGetDeviceCount", "cuDeviceGetCount"};
inline constexpr Entry<int(int*, int)> kDeviceGet{"hipDeviceGet", "cuDeviceGet"};
inline constexpr Entry<int(char*, int, int)> kDeviceName{"hipDeviceGetName", "cuDeviceGetName"};
inline constexpr Entry<int(char*, int, int)> kPciAddress{"hipDeviceGetPCIBusId", "cuDeviceGetPCIBusId"};
inline constexpr Entry<int(void**, const void*)> kLoadModule{"hipModuleLoadData", "cuModuleLoadData"};
inline constexpr Entry<int(void**, void*, const char*)> kGetFunction{"hipModuleGetFunction", "cuModuleGetFunction"};
inline constexpr Entry<int(Address*, size_t)> kAllocate{"hipMalloc", "cuMemAlloc_v2"};
inline constexpr Entry<int(void**, size_t, unsigned)> kAllocatePinned{"hipHostMalloc", "cuMemHostAlloc"};
inline constexpr Entry<int(size_t*, size_t*)> kMemoryInfo{"hipMemGetInfo", "cuMemGetInfo_v2"};
inline constexpr Entry<int(Address, const void*, size_t)> kUpload{"hipMemcpyHtoD", "cuMemcpyHtoD_v2"};
inline constexpr Entry<int(void*, Address, size_t)> kDownload{"hipMemcpyDtoH", "cuMemcpyDtoH_v2"};
inline constexpr Entry<int(Address, Address, size_t)> kCopy{"hipMemcpyDtoD", "cuMemcpyDtoD_v2"};
inline constexpr Entry<int(void**, unsigned)> kCreateStream{"hipStreamCreateWithFlags", "cuStreamCreate"};
inline constexpr Entry<int()> kSynchronize{"hipDeviceSynchronize", "cuCtxSynchronize"};
inline constexpr Entry<int(int*, int, int)> kCanAccessPeer{"hipDeviceCanAccessPeer", "cuDeviceCanAccessPeer"};
using Launch = int(void*, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, void*, void**, void**);
inline constexpr Entry<Launch> kLaunch{"hipModuleLaunchKernel", "cuLaunchKernel"};

inline constexpr Entry<const char*(int)> kHipErrorName{"hipGetErrorName"};
inline constexpr Entry<int(int)> kHipSetDevice{"hipSetDevice"};
inline constexpr Entry<int(void*, int)> kHipProperties{"hipGetDevicePropertiesR0600"};
inline constexpr Entry<int(void*, int)> kHip5Properties{"hipGetDeviceProperties"};
inline constexpr Entry<int(int, unsigned)> kHipEnablePeer{"hipDeviceEnablePeerAccess"};
inline constexpr Entry<int(Address, int, Address, int, size_t)> kHipCopyPeer{"hipMemcpyPeer"};

using RtcCreate = int(void**, const char*, const char*, int, const char**, const char**);
inline constexpr Entry<RtcCreate> kRtcCreate{"hiprtcCreateProgram"};
inline constexpr Entry<int(void*, int, const char**)> kRtcCompile{"hiprtcCompileProgram"};
inline constexpr Entry<int(void*, size_t*)> kRtcLogSize{"hiprtcGetProgramLogSize"};
inline constexpr Entry<int(void*, char*)> kRtcLog{"hiprtcGetProgramLog"};
inline constexpr Entry<int(void*, size_t*)> kRtcCodeSize{"hiprtcGetCodeSize"};
inline constexpr Entry<int(void*, char*)> kRtcCode{"hiprtcGetCode"};
inline constexpr Entry<const char*(int)> kRtcErrorName{"hiprtcGetErrorString"};

inline constexpr Entry<int(int, const char**)> kCudaErrorName{"cuGetErrorName"};
inline constexpr Entry<int(int*, int, int)> kCudaAttribute{"cuDeviceGetAttribute"};
inline constexpr Entry<int(void**, int)> kCudaRetainContext{"cuDevicePrimaryCtxRetain"};
inline constexpr Entry<int(void*)> kCudaSetContext{"cuCtxSetCurrent"};
inline constexpr Entry<int(void*, unsigned)> kCudaEnablePeer{"cuCtxEnablePeerAccess"};
inline constexpr Entry<int(Address, void*, Address, void*, size_t)> kCudaCopyPeer{"cuMemcpyPeer"};

}  // namespace gpuready::driver
