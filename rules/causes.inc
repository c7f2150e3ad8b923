// Every finding id, from the deepest cause to the shallowest symptom. A row's place is its rank, and its causes stand
// above it. FindingTraits, in causes.hpp, explains the fields.
//
//   FINDING(constant, id, area, fields...)
//   CAUSES(name, ids and earlier names...)   a list that several rows share

// Hardware that has failed. Whatever else goes wrong on that GPU follows from this.
FINDING(kGpuLost, "gpu-lost", Health, .lasts = Lasts::UntilReboot, .hard = true)
FINDING(kEccUncorrectable, "ecc-uncorrectable", Health, .lasts = Lasts::UntilReboot, .hard = true)
FINDING(kGpuResetFailed, "gpu-reset-failed", Health, .lasts = Lasts::UntilReboot, .hard = true,
        .causes = {kGpuLost, kEccUncorrectable})
FINDING(kGpuUnderpowered, "gpu-underpowered", Health)
FINDING(kGpuOverheating, "gpu-overheating", Health, .causes = {kGpuLost})
FINDING(kGpuNotFound, "gpu-not-found", Driver, .causes = {kGpuLost})
FINDING(kGpuMissing, "gpu-missing", Health, .causes = {kGpuNotFound})

// Why a card has no driver. A card gets only the first of these that fits.
FINDING(kDriverWrong, "driver-wrong", Driver)
FINDING(kFirmwareMissing, "firmware-missing", Driver)
FINDING(kDriverBlacklisted, "driver-blacklisted", Driver)
FINDING(kBarUnassigned, "bar-unassigned", Driver)
FINDING(kNvidiaDriverUnsuited, "nvidia-driver-unsuited", Driver)
FINDING(kSecureBootRejected, "secure-boot-rejected", Driver)
FINDING(kDkmsNotBuilt, "dkms-not-built", Driver)
FINDING(kKernelTooOld, "kernel-too-old", Driver)

// Drivers and firmware that are known to hang or fault.
FINDING(kIntelGucOff, "intel-guc-off", Driver)
FINDING(kFirmwareKnownBad, "firmware-known-bad", Driver)
FINDING(kKernelKnownBad, "kernel-known-bad", Driver)
FINDING(kDkmsOnApu, "dkms-on-apu", Driver)
FINDING(kRocmDriverSkew, "rocm-driver-skew", Install)
FINDING(kGpuHang, "gpu-hang", Health, .lasts = Lasts::UntilKernelPasses, .causes = {kGpuLost, kGpuResetFailed,
        kEccUncorrectable, kGpuOverheating, kFirmwareMissing, kBarUnassigned, kKernelTooOld, kIntelGucOff,
        kFirmwareKnownBad, kKernelKnownBad})
FINDING(kGpuHangsRepeatedly, "gpu-hangs-repeatedly", Health, .lasts = Lasts::UntilCleared)
FINDING(kDriverStartFailed, "driver-start-failed", Driver, .causes = {kGpuLost, kGpuHang, kEccUncorrectable,
        kGpuUnderpowered})
FINDING(kDriverNotBound, "driver-not-bound", Driver, .causes = {kGpuLost, kGpuResetFailed, kEccUncorrectable,
        kGpuUnderpowered})
CAUSES(kBrokenGpu, kGpuLost, kEccUncorrectable, kGpuResetFailed, kGpuUnderpowered, kGpuOverheating, kGpuHang)
CAUSES(kNoDriver, kGpuNotFound, kDriverWrong, kFirmwareMissing, kDriverBlacklisted, kBarUnassigned,
        kNvidiaDriverUnsuited, kSecureBootRejected, kDkmsNotBuilt, kKernelTooOld, kDriverStartFailed, kDriverNotBound)
CAUSES(kBadVersion, kIntelGucOff, kFirmwareKnownBad, kKernelKnownBad, kDkmsOnApu, kRocmDriverSkew)

// The driver has the card, and does not compute on it.
FINDING(kWslLinuxDriver, "wsl-linux-driver", Driver)
FINDING(kNvidiaVersionMismatch, "nvidia-version-mismatch", Driver)
FINDING(kNvidiaUvmMissing, "nvidia-uvm-missing", Driver, .causes = {kNvidiaVersionMismatch})
FINDING(kNvidiaFabricManager, "nvidia-fabric-manager", Driver, .causes = {kNvidiaVersionMismatch})
FINDING(kNvidiaComputeDisabled, "nvidia-compute-disabled", Driver)
FINDING(kKfdNotBuilt, "kfd-not-built", Driver)
FINDING(kPcieAtomicsMissing, "pcie-atomics-missing", Driver)
FINDING(kKfdSkippedGpu, "kfd-skipped-gpu", Driver, .causes = {kGpuLost, kGpuResetFailed, kDkmsOnApu})
FINDING(kAccelerationOff, "acceleration-off", Driver, .causes = {kBrokenGpu, kNoDriver, kBadVersion})
CAUSES(kNoCompute, kWslLinuxDriver, kNvidiaVersionMismatch, kNvidiaUvmMissing, kNvidiaFabricManager,
        kNvidiaComputeDisabled, kKfdNotBuilt, kPcieAtomicsMissing, kKfdSkippedGpu, kAccelerationOff)
CAUSES(kDeadGpu, kBrokenGpu, kNoDriver, kBadVersion, kNoCompute)
FINDING(kApuMemoryLimited, "apu-memory-limited", Driver)
FINDING(kSmallBar, "small-bar", Driver)
FINDING(kIommuNotPassthrough, "iommu-not-passthrough", Driver)

// The nodes: first that they are there, then that the subject may open them.
FINDING(kContainerFlagRefused, "container-flag-refused", Container)
FINDING(kContainerFlagsConflict, "container-flags-conflict", Container)
FINDING(kContainerGroupUnknown, "container-group-unknown", Container)
FINDING(kReloadRevokesGpu, "reload-revokes-gpu", Container)
FINDING(kDeviceFolderClosed, "device-folder-closed", Access)
FINDING(kDeviceNodeMissing, "device-node-missing", Access, .causes = {kGpuLost, kDriverWrong, kNvidiaUvmMissing,
        kKfdNotBuilt})
FINDING(kSandboxHidesGpu, "sandbox-hides-gpu", Access, .hinders = Hinders::Process)
FINDING(kDeviceNotPassed, "device-not-passed", Container, .causes = {kReloadRevokesGpu, kSandboxHidesGpu})
FINDING(kNvidiaCapabilityMissing, "nvidia-capability-missing", Container, .stops_compute = false)
FINDING(kDeviceNumberStale, "device-number-stale", Access)
FINDING(kServiceDeniesDevice, "service-denies-device", Access)
FINDING(kDeviceCgroupDenied, "device-cgroup-denied", Access, .hinders = Hinders::Process, .causes = {kReloadRevokesGpu,
        kDeviceNotPassed, kDeviceNumberStale})
FINDING(kDeviceRootOnly, "device-root-only", Access)
FINDING(kDeviceAclDenied, "device-acl-denied", Access, .hinders = Hinders::Account)
FINDING(kDeviceGroupMissing, "device-group-missing", Access, .hinders = Hinders::Account)
FINDING(kDeviceGroupNotActive, "device-group-not-active", Access, .hinders = Hinders::Account,
        .causes = {kDeviceGroupMissing})
FINDING(kEngineNeedsCrun, "engine-needs-crun", Container, .stops_compute = false)
FINDING(kEntrypointDropsGroups, "entrypoint-drops-groups", Container)
FINDING(kContainerGidUnmapped, "container-gid-unmapped", Container, .causes = {kEngineNeedsCrun,
        kEntrypointDropsGroups})
FINDING(kContainerGroupMissing, "container-group-missing", Container, .causes = {kContainerGroupUnknown,
        kEngineNeedsCrun, kEntrypointDropsGroups, kContainerGidUnmapped})
FINDING(kDeviceLsmDenied, "device-lsm-denied", Access, .hinders = Hinders::Account)
FINDING(kDeviceOpenFailed, "device-open-failed", Access, .causes = {kDeadGpu})
CAUSES(kNoAccess, kContainerGroupUnknown, kReloadRevokesGpu, kDeviceFolderClosed, kDeviceNodeMissing, kDeviceNotPassed,
        kDeviceNumberStale, kServiceDeniesDevice, kSandboxHidesGpu, kDeviceCgroupDenied, kDeviceRootOnly, kDeviceAclDenied,
        kDeviceGroupMissing, kDeviceGroupNotActive, kEntrypointDropsGroups, kContainerGidUnmapped,
        kContainerGroupMissing, kDeviceLsmDenied, kDeviceOpenFailed)
CAUSES(kUnreachable, kDeadGpu, kNoAccess)

// The subject's variables.
FINDING(kProgramGpuOff, "program-gpu-off", Environment, .stops_compute = false, .hinders = Hinders::Process)
FINDING(kGfxOverrideInvalid, "gfx-override-invalid", Environment, .hinders = Hinders::Account)
FINDING(kVisibleDevicesHideAll, "visible-devices-hide-all", Environment, .hinders = Hinders::Account)
FINDING(kGfxOverrideWrong, "gfx-override-wrong", Environment, .hinders = Hinders::Account,
        .causes = {kGfxOverrideInvalid})
FINDING(kGfxOverrideCrashes, "gfx-override-crashes", Environment, .hinders = Hinders::Account,
        .causes = {kGfxOverrideInvalid})
FINDING(kGfxOverrideRisky, "gfx-override-risky", Environment, .hinders = Hinders::Account,
        .causes = {kGfxOverrideInvalid})
FINDING(kIgpuBesideDgpu, "igpu-beside-dgpu", Environment, .hinders = Hinders::Account)
CAUSES(kBadVariable, kGfxOverrideInvalid, kVisibleDevicesHideAll, kGfxOverrideWrong, kGfxOverrideCrashes)

// Runtimes.
FINDING(kLibraryUnreadable, "library-unreadable", Install, .stops_compute = false, .hinders = Hinders::Account)
FINDING(kCudaStubLoaded, "cuda-stub-loaded", Install)
FINDING(kRocmMixedInstall, "rocm-mixed-install", Install)
FINDING(kLibraryUnresolved, "library-unresolved", Install, .causes = {kRocmMixedInstall})
FINDING(kLibstdcxxTooOld, "libstdcxx-too-old", Install)
FINDING(kLibraryNeedsExecstack, "library-needs-execstack", Install)
FINDING(kWslRocmUnsuited, "wsl-rocm-unsuited", Install)
FINDING(kGpuUnsupported, "gpu-unsupported", Install, .causes = {kKernelKnownBad, kRocmMixedInstall})
FINDING(kIntelGpuDropped, "intel-gpu-dropped", Install, .causes = {kUnreachable, kBadVariable})
FINDING(kIntelRuntimeTooOld, "intel-runtime-too-old", Install, .causes = {kUnreachable, kBadVariable})
FINDING(kBoardLibraryMissing, "board-library-missing", Install, .causes = {kUnreachable})
FINDING(kSandboxLacksRuntime, "sandbox-lacks-runtime", Install, .stops_compute = false)
FINDING(kRuntimeMissing, "runtime-missing", Install, .causes = {kUnreachable, kLibraryUnreadable})
CAUSES(kBadRuntime, kLibraryUnreadable, kCudaStubLoaded, kRocmMixedInstall, kLibraryUnresolved, kLibstdcxxTooOld,
        kLibraryNeedsExecstack, kWslRocmUnsuited, kGpuUnsupported, kIntelGpuDropped, kIntelRuntimeTooOld,
        kSandboxLacksRuntime, kRuntimeMissing, kSmallBar)
CAUSES(kNotListed, kUnreachable, kBadVariable, kBadRuntime)
FINDING(kRepoReleaseMismatch, "repo-release-mismatch", Install, .stops_compute = false)
FINDING(kOsUnsupported, "os-unsupported", Install, .stops_compute = false)
FINDING(kRocmPathStale, "rocm-path-stale", Install, .stops_compute = false, .causes = {kLibraryUnreadable})
FINDING(kHipccHeadersMissing, "hipcc-headers-missing", Install, .stops_compute = false)
FINDING(kLoaderMissing, "loader-missing", Install)
FINDING(kLevelZeroDriverMissing, "level-zero-driver-missing", Install)
FINDING(kHipLinkMissing, "hip-link-missing", Install)

// OpenCL's and Vulkan's drivers. Some of these findings rest on a driver's listing no GPU.
FINDING(kIcdLibraryMissing, "icd-library-missing", Icd, .of_one_driver = true)
FINDING(kIcdCrashes, "icd-crashes", Icd, .of_one_driver = true, .causes = {kGfxOverrideInvalid, kRocmMixedInstall})
FINDING(kIcdHangs, "icd-hangs", Icd, .of_one_driver = true, .causes = {kGpuLost, kGpuResetFailed, kGpuHang})
FINDING(kIcdConflict, "icd-conflict", Icd, .of_one_driver = true)
FINDING(kIcdNotRegistered, "icd-not-registered", Icd)
FINDING(kIcdHidden, "icd-hidden", Icd)
FINDING(kOpenclPreVega, "opencl-pre-vega", Icd, .causes = {kNotListed})
FINDING(kRusticlNotEnabled, "rusticl-not-enabled", Icd, .causes = {kNotListed})
FINDING(kRusticlTooOld, "rusticl-too-old", Icd, .causes = {kNotListed})
FINDING(kOpenclClover, "opencl-clover", Icd, .causes = {kUnreachable})
FINDING(kOpenclCpuOnly, "opencl-cpu-only", Icd, .causes = {kNotListed})
FINDING(kVulkanSoftwareOnly, "vulkan-software-only", Icd, .causes = {kNotListed})
FINDING(kOpenclCompilerQuirk, "opencl-compiler-quirk", Icd)
FINDING(kOpenclFeatureMissing, "opencl-feature-missing", Icd)
FINDING(kIcdRegisteredTwice, "icd-registered-twice", Icd)
FINDING(kVulkanDriversOverlap, "vulkan-drivers-overlap", Icd)
FINDING(kVulkanRayTracingOff, "vulkan-ray-tracing-off", Icd)
CAUSES(kNoKernel, kNotListed, kIcdLibraryMissing, kIcdCrashes, kIcdHangs, kIcdConflict, kOpenclPreVega)

// Video.
FINDING(kVaapiDriverMissing, "vaapi-driver-missing", Icd, .stops_compute = false, .causes = {kUnreachable})
FINDING(kNvidiaVideoMissing, "nvidia-video-missing", Icd, .stops_compute = false, .causes = {kUnreachable})
FINDING(kVaapiFails, "vaapi-fails", Icd, .stops_compute = false, .causes = {kUnreachable, kVaapiDriverMissing})
FINDING(kVideoCodecsMissing, "video-codecs-missing", Icd, .stops_compute = false)

// Builds.
CAUSES(kWrongTarget, kGfxOverrideInvalid, kGfxOverrideWrong, kGpuUnsupported)
FINDING(kBuildWrongVendor, "build-wrong-vendor", Workload, .stops_compute = false)
FINDING(kBuildCpuOnly, "build-cpu-only", Workload, .stops_compute = false)
FINDING(kWslBundledRuntime, "wsl-bundled-runtime", Workload, .stops_compute = false)
FINDING(kGfxOverrideNeeded, "gfx-override-needed", Environment, .stops_compute = false, .hinders = Hinders::Account,
        .causes = {kWrongTarget})
FINDING(kBuildLacksTarget, "build-lacks-target", Workload, .stops_compute = false, .causes = {kWrongTarget})
FINDING(kRocblasLacksTarget, "rocblas-lacks-target", Workload, .stops_compute = false, .causes = {kWrongTarget})
FINDING(kBuildNeedsNewerDriver, "build-needs-newer-driver", Workload, .stops_compute = false,
        .causes = {kBuildLacksTarget})
FINDING(kBuildPathHasSpace, "build-path-has-space", Workload, .stops_compute = false)
FINDING(kPythonPackagesClash, "python-packages-clash", Workload, .stops_compute = false,
        .causes = {kBuildWrongVendor, kBuildCpuOnly})
CAUSES(kBadBuild, kBuildWrongVendor, kBuildCpuOnly, kWslBundledRuntime, kGfxOverrideNeeded, kBuildLacksTarget,
        kRocblasLacksTarget, kBuildNeedsNewerDriver, kBuildPathHasSpace, kPythonPackagesClash)

// Wear, and faults that are over.
FINDING(kMemoryRepairPending, "memory-repair-pending", Health, .causes = {kEccUncorrectable})
FINDING(kInterconnectFault, "interconnect-fault", Health, .lasts = Lasts::UntilReboot, .hard = true,
        .causes = {kGpuLost})
FINDING(kFabricDegraded, "fabric-degraded", Health, .causes = {kGpuLost, kInterconnectFault})
FINDING(kGpuUnlikeTwins, "gpu-unlike-twins", Health)
FINDING(kIommuFault, "iommu-fault", Health, .causes = {kGpuLost, kGpuResetFailed, kGpuHang})
FINDING(kPcieLinkDegraded, "pcie-link-degraded", Health, .causes = {kGpuLost})
FINDING(kGpuSlow, "gpu-slow", Health, .causes = {kGpuOverheating, kPcieLinkDegraded})
FINDING(kGpuRecovered, "gpu-recovered", Health, .causes = {kGpuLost, kEccUncorrectable, kGpuResetFailed,
        kFirmwareKnownBad, kKernelKnownBad, kGpuHangsRepeatedly})
FINDING(kApplicationFault, "application-fault", Health, .causes = {kEccUncorrectable, kFirmwareKnownBad,
        kKernelKnownBad, kGfxOverrideWrong})
FINDING(kStateUnreadable, "state-unreadable", Health)
FINDING(kGpuUnexamined, "gpu-unexamined", Health)

// A kernel's own failures. Most causes stop a kernel at once; only some let it hang, or spoil its answer.
FINDING(kLibraryUntrusted, "library-untrusted", Smoke)
FINDING(kRuntimeLoadHangs, "runtime-load-hangs", Smoke, .stops_compute = false, .hinders = Hinders::Process,
        .causes = {kBrokenGpu, kNoDriver})
FINDING(kTempFolderUnusable, "temp-folder-unusable", Smoke, .hinders = Hinders::Process, .causes = {kNoKernel})
FINDING(kAddressSpaceLimited, "address-space-limited", Smoke, .hinders = Hinders::Process, .causes = {kNoKernel})
FINDING(kProcessLimitReached, "process-limit-reached", Smoke, .hinders = Hinders::Process, .causes = {kNoKernel})
FINDING(kSmokeWrongResult, "smoke-wrong-result", Smoke, .lasts = Lasts::UntilCleared, .hard = true,
        .causes = {kGpuLost, kEccUncorrectable, kGpuResetFailed, kGpuOverheating, kFirmwareKnownBad, kKernelKnownBad,
        kGpuHang, kGfxOverrideWrong, kRocmMixedInstall, kIommuFault})
FINDING(kSmokeHang, "smoke-hang", Smoke, .lasts = Lasts::UntilKernelPasses, .causes = {kDeadGpu, kDeviceOpenFailed,
        kGfxOverrideWrong, kRocmMixedInstall, kGpuUnsupported, kIcdHangs, kIcdConflict})
FINDING(kSmokeCrash, "smoke-crash", Smoke, .lasts = Lasts::UntilKernelPasses, .causes = {kNoKernel})
FINDING(kSmokeFailed, "smoke-failed", Smoke, .lasts = Lasts::UntilKernelPasses, .causes = {kNoKernel,
        kWslBundledRuntime})
FINDING(kOutOfMemory, "out-of-memory", Smoke, .stops_compute = false, .hinders = Hinders::Process,
        .causes = {kNoKernel})
FINDING(kGpuRefusesWork, "gpu-refuses-work", Smoke, .causes = {kDeadGpu})

// A program's own answer, when it is asked.
CAUSES(kNoProgram, kNoKernel, kBadBuild, kProgramGpuOff, kGfxOverrideRisky, kIgpuBesideDgpu, kLoaderMissing,
        kLevelZeroDriverMissing, kHipLinkMissing, kIcdNotRegistered, kIcdHidden, kRusticlNotEnabled, kRusticlTooOld,
        kOpenclClover, kOpenclCpuOnly, kVulkanSoftwareOnly, kVaapiDriverMissing, kNvidiaVideoMissing, kVaapiFails,
        kTempFolderUnusable, kAddressSpaceLimited, kProcessLimitReached, kSmokeWrongResult, kSmokeHang, kSmokeCrash,
        kSmokeFailed, kOutOfMemory)
FINDING(kProgramFails, "program-fails", Workload, .stops_compute = false, .causes = {kNoProgram})
FINDING(kProgramOnCpu, "program-on-cpu", Workload, .stops_compute = false, .causes = {kNoProgram})

// What stands beside the GPU.
FINDING(kVisibleDevicesHideSome, "visible-devices-hide-some", Environment, .hinders = Hinders::Account)
FINDING(kEngineRemote, "engine-remote", Container, .stops_compute = false)
FINDING(kEngineUnreachable, "engine-unreachable", Container, .stops_compute = false)
FINDING(kEngineMissing, "engine-missing", Container, .stops_compute = false)
FINDING(kCdiSpecUnsupported, "cdi-spec-unsupported", Container, .stops_compute = false)
FINDING(kCdiSpecConflict, "cdi-spec-conflict", Container, .stops_compute = false)
FINDING(kCdiSpecStale, "cdi-spec-stale", Container, .stops_compute = false)
FINDING(kContainerOverprivileged, "container-overprivileged", Container, .stops_compute = false)
