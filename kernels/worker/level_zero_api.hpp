#pragma once

// The part of Level Zero that is used. Its headers come with its loader, which a build must not install.

#include "kernels/worker/vendor_library.hpp"

namespace gpuready::ze {

inline constexpr uint32_t kGpuType = 1;
inline constexpr uint32_t kCpuType = 2;

// Every structure starts with its ze_structure_type_t.
struct DeviceProperties {
  uint32_t structure = 0x3;
  void* next = nullptr;
  uint32_t type = 0;
  uint32_t vendor_id = 0;
  uint8_t unused[88] = {};
  char name[256] = {};
};

struct PciProperties {
  uint32_t structure = 0x10008;
  void* next = nullptr;
  uint32_t address[4] = {};
  uint64_t speed[2] = {};
};

struct ContextDescription {
  uint32_t structure = 0xd;
  const void* next = nullptr;
  uint32_t flags = 0;
};

// Group 0 computes, on every driver so far.
struct QueueDescription {
  uint32_t structure = 0xe;
  const void* next = nullptr;
  uint32_t defaults[5] = {};
};

struct ListDescription {
  uint32_t structure = 0xf;
  const void* next = nullptr;
  uint32_t defaults[2] = {};
};

struct MemoryDescription {
  uint32_t structure = 0x15;
  const void* next = nullptr;
  uint32_t defaults[2] = {};
};

struct ModuleDescription {
  uint32_t structure = 0x1b;
  const void* next = nullptr;
  uint32_t format = 0;  // SPIR-V.
  size_t size = 0;
  const void* code = nullptr;
  const char* build_flags = "";
  const void* constants = nullptr;
};

struct KernelDescription {
  uint32_t structure = 0x1d;
  const void* next = nullptr;
  uint32_t flags = 0;
  const char* name = nullptr;
};

inline constexpr Entry<int(uint32_t)> kInit{"zeInit"};
inline constexpr Entry<int(uint32_t*, void**)> kDrivers{"zeDriverGet"};
inline constexpr Entry<int(void*, uint32_t*)> kApiVersion{"zeDriverGetApiVersion"};
inline constexpr Entry<int(void*, uint32_t*, void**)> kDevices{"zeDeviceGet"};
inline constexpr Entry<int(void*, DeviceProperties*)> kProperties{"zeDeviceGetProperties"};
inline constexpr Entry<int(void*, PciProperties*)> kPciProperties{"zeDevicePciGetPropertiesExt"};
inline constexpr Entry<int(void*, const ContextDescription*, void**)> kCreateContext{"zeContextCreate"};
inline constexpr Entry<int(void*, void*, const QueueDescription*, void**)> kCreateQueue{"zeCommandQueueCreate"};
inline constexpr Entry<int(void*, void*, const ListDescription*, void**)> kCreateList{"zeCommandListCreate"};
inline constexpr Entry<int(void*, void*, const ModuleDescription*, void**, void**)> kCreateModule{"zeModuleCreate"};
inline constexpr Entry<int(void*, size_t*, char*)> kBuildLog{"zeModuleBuildLogGetString"};
inline constexpr Entry<int(void*, const KernelDescription*, void**)> kCreateKernel{"zeKernelCreate"};
inline constexpr Entry<int(void*, uint32_t, uint32_t, uint32_t)> kSetGroupSize{"zeKernelSetGroupSize"};
inline constexpr Entry<int(void*, uint32_t, size_t, const void*)> kSetArgument{"zeKernelSetArgumentValue"};
using Allocate = int(void*, const MemoryDescription*, size_t, size_t, void*, void**);
inline constexpr Entry<Allocate> kAllocate{"zeMemAllocDevice"};
using AppendCopy = int(void*, void*, const void*, size_t, void*, uint32_t, void**);
inline constexpr Entry<AppendCopy> kAppendCopy{"zeCommandListAppendMemoryCopy"};
using AppendLaunch = int(void*, void*, const uint32_t*, void*, uint32_t, void**);
inline constexpr Entry<AppendLaunch> kAppendLaunch{"zeCommandListAppendLaunchKernel"};
inline constexpr Entry<int(void*)> kCloseList{"zeCommandListClose"};
inline constexpr Entry<int(void*, uint32_t, void**, void*)> kExecute{"zeCommandQueueExecuteCommandLists"};
inline constexpr Entry<int(void*, uint64_t)> kSynchronize{"zeCommandQueueSynchronize"};

inline constexpr int kOutOfHostMemory = 0x70000002;
inline constexpr int kOutOfDeviceMemory = 0x70000003;
inline constexpr int kUninitialized = 0x78000001;

}  // namespace gpuready::ze
