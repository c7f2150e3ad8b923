#include "knowledge/log_messages.hpp"

#include "knowledge/xids.hpp"

namespace gpuready {
namespace {

constexpr Source kLinuxSource{.name = "The source of Linux 6.1, 6.12 and 7.2", .date = "2026-12"};
// A release check holds the rows of that source against it. It cannot reach these others.
constexpr Source kEarlierLinux{.name = "The source of Linux before 6.1", .date = "2026-12"};
constexpr Source kLockdown{.name = "The lockdown module of Linux 6.12", .date = "2026-12"};
constexpr Source kModprobe{.name = "modprobe's and glibc's words for a refused key", .date = "2026-12"};
constexpr Source kNvidiaModule{.name = "The source of NVIDIA's open kernel module 595", .date = "2026-12"};
constexpr Source kClosedNvidiaModule{.name = "The strings of NVIDIA's closed kernel module 555", .date = "2026-12"};
constexpr Source kNvidiaLogs{.name = "Published logs of NVIDIA's closed kernel module 580", .date = "2026-12"};

// clang-format off
constexpr LogMessage kLogMessages[] = {
    {.pattern = "timeout, but soft recovered", .kind = EventKind::ApplicationFault, .source = kLinuxSource,
     .example = "amdgpu 0000:03:00.0: amdgpu: ring gfx_0.0.0 timeout, but soft recovered"},
    {.pattern = "hub*page fault", .kind = EventKind::ApplicationFault, .source = kLinuxSource,
     .example = "amdgpu 0000:03:00.0: amdgpu: [gfxhub] page fault (src_id:0 ring:24 vmid:8 pasid:32770)"},
    {.pattern = "GPU fault detected", .kind = EventKind::ApplicationFault, .source = kLinuxSource,
     .example = "amdgpu 0000:03:00.0: amdgpu: GPU fault detected: 146 0x0000480c"},
    {.pattern = "Illegal * in command stream", .kind = EventKind::ApplicationFault, .source = kLinuxSource,
     .example = "[drm:gfx_v10_0_priv_inst_irq [amdgpu]] *ERROR* Illegal instruction in command stream"},
    {.pattern = "Fence expiration time out", .kind = EventKind::ApplicationFault, .detail = log_detail::kFenceTimeout,
     .source = kLinuxSource, .example = "Fence expiration time out i915-0000:00:02.0:worker[7]:2!"},
    {.pattern = "Timedout job", .kind = EventKind::ApplicationFault, .source = kLinuxSource,
     .example = "xe 0000:00:02.0: [drm] Timedout job: seqno=9, lrc_seqno=9, guc_id=2, flags=0x0 in worker [7]"},
    {.pattern = "Engine reset: ", .kind = EventKind::ApplicationFault, .source = kLinuxSource,
     .example = "xe 0000:00:02.0: [drm] Engine reset: engine_class=ccs, logical_mask: 0x1, guc_id=2"},
    {.pattern = "Engine memory CAT error", .kind = EventKind::ApplicationFault, .source = kLinuxSource,
     .example = "xe 0000:00:02.0: [drm] GT0: Engine memory CAT error: class=ccs, logical_mask: 0x1, guc_id=2"},
    {.pattern = "gpu sched timeout", .kind = EventKind::ApplicationFault, .source = kLinuxSource,
     .example = "panfrost fb000000.gpu: gpu sched timeout, js=1, config=0x3300, status=0x8"},
    {.pattern = "Unhandled Page fault", .kind = EventKind::ApplicationFault, .source = kLinuxSource,
     .example = "panfrost fb000000.gpu: Unhandled Page fault in AS0 at VA 0x0000000003000000"},
    {.pattern = "timeout, *signaled seq=", .kind = EventKind::Hang, .name_after = "ring", .source = kLinuxSource,
     .example = "amdgpu 0000:03:00.0: amdgpu: ring comp_1.1.0 timeout, signaled seq=11, emitted seq=13"},
    {.pattern = "Ring * reset fail", .kind = EventKind::Hang, .source = kLinuxSource,
     .example = "amdgpu 0000:03:00.0: amdgpu: Ring gfx_0.0.0 reset failed"},
    {.pattern = "MES*failed to respon", .kind = EventKind::Hang, .detail = log_detail::kScheduler,
     .source = kLinuxSource, .example = "amdgpu 0000:03:00.0: amdgpu: MES failed to respond to msg=REMOVE_QUEUE"},
    {.pattern = "MES might be in unrecoverable state", .kind = EventKind::Hang, .detail = log_detail::kScheduler,
     .source = kLinuxSource,
     .example = "amdgpu 0000:03:00.0: amdgpu: MES might be in unrecoverable state, issue a GPU reset"},
    {.pattern = "MES ring buffer is full", .kind = EventKind::Hang, .detail = log_detail::kScheduler,
     .source = kLinuxSource, .example = "amdgpu 0000:03:00.0: amdgpu: MES ring buffer is full."},
    {.pattern = "Hang detected doorbell", .kind = EventKind::Hang, .source = kLinuxSource,
     .example = "amdgpu: Hang detected doorbell 1004 pipe 1 queue 3 type 1"},
    {.pattern = "qcm fence wait loop timeout", .kind = EventKind::Hang, .source = kLinuxSource,
     .example = "amdgpu 0000:03:00.0: amdgpu: qcm fence wait loop timeout expired"},
    {.pattern = "cp might be in an unrecoverable state", .kind = EventKind::Hang, .source = kLinuxSource,
     .example = "amdgpu 0000:03:00.0: amdgpu: The cp might be in an unrecoverable state due to an unsuccessful "
                "queues preemption"},
    {.pattern = "Failed to evict process queues", .kind = EventKind::Hang, .source = kLinuxSource,
     .example = "amdgpu: Failed to evict process queues"},
    {.pattern = "ueue preemption time", .kind = EventKind::Hang, .source = kLinuxSource,
     .example = "amdgpu: cp queue preemption time out."},
    {.pattern = "ueue *preemption failed", .kind = EventKind::Hang, .source = kLinuxSource,
     .example = "amdgpu 0000:03:00.0: amdgpu: Queue preemption failed for queue with doorbell_id: 80004008"},
    {.pattern = "SMU: I'm not done with your previous command", .kind = EventKind::Hang, .source = kLinuxSource,
     .example = "amdgpu 0000:03:00.0: amdgpu: SMU: I'm not done with your previous command: SMN_C2PMSG_66:0x0000000E"},
    {.pattern = "SMU: No response", .kind = EventKind::Hang, .source = kLinuxSource,
     .example = "amdgpu 0000:03:00.0: SMU: No response msg_reg: e resp_reg: 0"},
    {.pattern = "SMU is in hanged state", .kind = EventKind::Hang, .source = kLinuxSource,
     .example = "amdgpu 0000:03:00.0: amdgpu: SMU is in hanged state, failed to send smu message!"},
    {.pattern = "GPU recovery disabled.", .kind = EventKind::Hang, .detail = log_detail::kNoRecovery,
     .source = kLinuxSource, .example = "amdgpu 0000:03:00.0: amdgpu: GPU recovery disabled."},
    {.pattern = "amdgpu_device_ip_resume failed", .kind = EventKind::Hang, .detail = log_detail::kResume,
     .source = kLinuxSource, .example = "amdgpu 0000:03:00.0: amdgpu: amdgpu_device_ip_resume failed (-62)."},
    {.pattern = "GPU HANG: ecode", .kind = EventKind::Hang, .source = kLinuxSource,
     .example = "i915 0000:00:02.0: [drm] GPU HANG: ecode 12:1:85dffffb"},
    {.pattern = "GPU lockup", .kind = EventKind::Hang, .source = kLinuxSource,
     .example = "radeon 0000:03:00.0: GPU lockup (current fence id 0x2a last fence id 0x2b on ring 0)"},
    {.pattern = "The GPU likely needs to be reset", .kind = EventKind::Hang, .source = kNvidiaModule,
     .example = "NVRM: Rate limiting GSP RPC error prints for GPU at PCI:0000:9b:00 (printing 1 of every 30). The GPU "
                "likely needs to be reset."},
    {.pattern = "GPU reset begin", .kind = EventKind::ResetBegun, .source = kLinuxSource,
     .example = "amdgpu 0000:03:00.0: amdgpu: GPU reset begin!"},
    // A step of every reset, and of the one that a hive of sound cards gets as its driver loads.
    {.pattern = "GPU reset succeeded, trying to resume", .kind = EventKind::Notice, .detail = log_detail::kResetStep,
     .source = kLinuxSource, .example = "amdgpu 0000:03:00.0: amdgpu: GPU reset succeeded, trying to resume"},
    {.pattern = "GPU reset(*) succeeded", .kind = EventKind::ResetSucceeded, .source = kLinuxSource,
     .example = "amdgpu 0000:03:00.0: amdgpu: GPU reset(1) succeeded!"},
    {.pattern = "Ring * reset succe", .kind = EventKind::ResetSucceeded, .source = kLinuxSource,
     .example = "amdgpu 0000:03:00.0: amdgpu: Ring gfx_0.0.0 reset succeeded"},
    {.pattern = "device wedged, but ", .kind = EventKind::ResetSucceeded, .source = kLinuxSource,
     .example = "amdgpu 0000:03:00.0: [drm] device wedged, but no recovery needed"},
    {.pattern = "queue id * is reset", .kind = EventKind::ResetSucceeded, .source = kLinuxSource,
     .example = "amdgpu 0000:03:00.0: amdgpu: queue id 0x2 at pasid 0x8004 is reset"},
    {.pattern = "Queues reset on process", .kind = EventKind::ResetSucceeded, .source = kLinuxSource,
     .example = "amdgpu 0000:03:00.0: amdgpu: Queues reset on process worker tid 7 thread worker pid 7"},
    {.pattern = "PCIe error recovery succeeded", .kind = EventKind::ResetSucceeded, .source = kLinuxSource,
     .example = "amdgpu 0000:03:00.0: amdgpu: PCIe error recovery succeeded"},
    {.pattern = "context reset due to GPU hang", .kind = EventKind::ResetSucceeded, .source = kLinuxSource,
     .example = "i915 0000:00:02.0: [drm] worker[7] context reset due to GPU hang"},
    {.pattern = "Resetting * for ", .kind = EventKind::ResetSucceeded, .source = kLinuxSource,
     .example = "i915 0000:00:02.0: [drm] Resetting rcs0 for preemption time out"},
    {.pattern = "GPU reset(*) failed", .kind = EventKind::ResetFailed, .source = kLinuxSource,
     .example = "amdgpu 0000:03:00.0: amdgpu: GPU reset(2) failed"},
    {.pattern = "GPU reset failed", .kind = EventKind::ResetFailed, .source = kLinuxSource,
     .example = "radeon 0000:03:00.0: GPU reset failed !"},
    {.pattern = "GPU Recovery Failed", .kind = EventKind::ResetFailed, .source = kLinuxSource,
     .example = "amdgpu 0000:03:00.0: amdgpu: GPU Recovery Failed: -62"},
    {.pattern = "GPU reset end with ret = -", .kind = EventKind::ResetFailed, .source = kLinuxSource,
     .example = "amdgpu 0000:03:00.0: amdgpu: GPU reset end with ret = -110"},
    {.pattern = "device wedged, needs recovery", .kind = EventKind::ResetFailed, .source = kLinuxSource,
     .example = "amdgpu 0000:03:00.0: [drm] device wedged, needs recovery"},
    {.pattern = "PCIe error recovery failed", .kind = EventKind::ResetFailed, .source = kLinuxSource,
     .example = "amdgpu 0000:03:00.0: amdgpu: PCIe error recovery failed, err:-62"},
    {.pattern = "VF is in an unrecoverable state", .kind = EventKind::ResetFailed, .detail = log_detail::kHostGaveUp,
     .source = kLinuxSource,
     .example = "amdgpu 0000:03:00.0: VF is in an unrecoverable state. Runtime Services are halted."},
    {.pattern = "Failed to reset chip", .kind = EventKind::ResetFailed, .source = kLinuxSource,
     .example = "i915 0000:00:02.0: [drm] *ERROR* Failed to reset chip"},
    {.pattern = "declared device * as wedged", .kind = EventKind::ResetFailed, .source = kLinuxSource,
     .example = "xe 0000:00:02.0: [drm] *ERROR* CRITICAL: Xe has declared device 0000:00:02.0 as wedged."},
    // After the attempts, the driver may yet try another method.
    {.pattern = "ode1 reset failed", .kind = EventKind::ResetFailed, .detail = log_detail::kResetAttempt,
     .source = kLinuxSource, .example = "amdgpu 0000:03:00.0: amdgpu: GPU mode1 reset failed"},
    {.pattern = "ode2 reset failed", .kind = EventKind::ResetFailed, .detail = log_detail::kResetAttempt,
     .source = kLinuxSource, .example = "amdgpu 0000:03:00.0: amdgpu: Mode2 reset failed!"},
    {.pattern = "GPU link reset failed", .kind = EventKind::ResetFailed, .detail = log_detail::kResetAttempt,
     .source = kLinuxSource, .example = "amdgpu 0000:03:00.0: GPU link reset failed"},
    {.pattern = "reset on init: *failed", .kind = EventKind::ResetFailed, .detail = log_detail::kResetAttempt,
     .source = kLinuxSource, .example = "amdgpu 0000:03:00.0: xgmi reset on init: reset failed with error, -62"},
    {.pattern = "ASIC reset failed", .kind = EventKind::ResetFailed, .detail = log_detail::kResetAttempt,
     .source = kLinuxSource,
     .example = "amdgpu 0000:03:00.0: amdgpu: ASIC reset failed with error, -62 for drm dev, 0000:03:00.0"},
    {.pattern = "fallen off the bus", .kind = EventKind::Lost, .source = kNvidiaModule,
     .example = "NVRM: GPU 0000:9b:00.0: GPU has fallen off the bus."},
    {.pattern = "device lost from bus", .kind = EventKind::Lost, .source = kLinuxSource,
     .example = "amdgpu 0000:03:00.0: amdgpu: device lost from bus!"},
    {.pattern = "pci_channel_io_perm_failure", .kind = EventKind::Lost, .source = kLinuxSource,
     .example = "amdgpu 0000:03:00.0: pci_channel_io_perm_failure: state(3)!!"},
    {.pattern = "Unable to change power state from * to D0, device inaccessible", .kind = EventKind::Lost,
     .source = kLinuxSource,
     .example = "amdgpu 0000:03:00.0: Unable to change power state from D3cold to D0, device inaccessible"},
    {.pattern = " 0 uncorrectable hardware errors", .kind = EventKind::Notice, .source = kLinuxSource,
     .example = "amdgpu 0000:03:00.0: amdgpu: 0 uncorrectable hardware errors detected in umc block"},
    {.pattern = " 0 new uncorrectable hardware errors", .kind = EventKind::Notice, .source = kLinuxSource,
     .example = "amdgpu 0000:03:00.0: amdgpu: socket: 0, die: 1, 0 new uncorrectable hardware errors detected in umc "
                "block"},
    {.pattern = "ncorrectable hardware error", .kind = EventKind::EccUncorrectable, .source = kLinuxSource,
     .example = "amdgpu 0000:03:00.0: amdgpu: 2 uncorrectable hardware errors detected in umc block"},
    {.pattern = "Uncorrectable error detected in UMC", .kind = EventKind::EccUncorrectable, .source = kLinuxSource,
     .example = "amdgpu 0000:03:00.0: amdgpu: Uncorrectable error detected in UMC inst: 1, chan_idx: 2"},
    {.pattern = "poison is consumed", .kind = EventKind::EccUncorrectable, .source = kLinuxSource,
     .example = "amdgpu 0000:03:00.0: amdgpu: {2}poison is consumed by client 10, kick off gpu reset flow"},
    {.pattern = "RAS poison consumption", .kind = EventKind::EccUncorrectable, .source = kLinuxSource,
     .example = "amdgpu 0000:03:00.0: amdgpu: GPU reset for gfx RAS poison consumption is issued!"},
    {.pattern = "new poison consumption", .kind = EventKind::EccUncorrectable, .source = kLinuxSource,
     .example = "amdgpu 0000:03:00.0: {2} socket: 0, die: 1, 1 new poison consumption detected in gfx block"},
    {.pattern = "Saved bad pages * reaches threshold", .kind = EventKind::EccUncorrectable,
     .detail = log_detail::kWornOut, .source = kLinuxSource,
     .example = "amdgpu 0000:03:00.0: amdgpu: Saved bad pages 128 reaches threshold value 128"},
    {.pattern = "RAS records:* exceed threshold", .kind = EventKind::EccUncorrectable, .detail = log_detail::kWornOut,
     .source = kLinuxSource, .example = "amdgpu 0000:03:00.0: amdgpu: RAS records:130 exceed threshold:128"},
    {.pattern = "GPU is in BAD status", .kind = EventKind::EccUncorrectable, .detail = log_detail::kWornOut,
     .source = kLinuxSource, .example = "amdgpu 0000:03:00.0: amdgpu: This GPU is in BAD status."},
    {.pattern = "correctable hardware error", .kind = EventKind::Notice, .source = kLinuxSource,
     .example = "amdgpu 0000:03:00.0: amdgpu: 2 correctable hardware errors detected in umc block"},
    // The memory is marked as poison and retired. Only a program that reads it first comes to harm.
    {.pattern = "deferred hardware error", .kind = EventKind::Notice, .source = kLinuxSource,
     .example = "amdgpu 0000:03:00.0: amdgpu: 2 deferred hardware errors detected in umc block"},
    {.pattern = "GPU over temperature range", .kind = EventKind::Overheated, .detail = log_detail::kShutdown,
     .source = kLinuxSource,
     .example = "amdgpu 0000:03:00.0: amdgpu: ERROR: GPU over temperature range(SW CTF) detected!"},
    {.pattern = "Critical Temperature Fault", .kind = EventKind::Overheated, .detail = log_detail::kShutdown,
     .source = kLinuxSource,
     .example = "amdgpu 0000:03:00.0: amdgpu: ERROR: GPU HW Critical Temperature Fault(aka CTF) detected!"},
    // PPT is the power limit. Beside another cause, it is heat all the same.
    {.pattern = "GPU is throttled*decrease. PPT.", .kind = EventKind::Notice, .source = kLinuxSource,
     .example = "amdgpu 0000:03:00.0: amdgpu: WARN: GPU is throttled, expect performance decrease. PPT."},
    {.pattern = "GPU is throttled", .kind = EventKind::Overheated, .source = kLinuxSource,
     .example = "amdgpu 0000:03:00.0: amdgpu: WARN: GPU is throttled, expect performance decrease. HBM."},
    {.pattern = "thermal throttling temperature reached", .kind = EventKind::Overheated, .source = kLinuxSource,
     .example = "amdgpu 0000:03:00.0: amdgpu: WARN: GPU thermal throttling temperature reached, expect performance "
                "decrease. GPU."},
    {.pattern = "SXid *, Fatal", .kind = EventKind::InterconnectFault, .detail = log_detail::kFatal,
     .source = kNvidiaModule,
     .example = "nvidia-nvswitch3: SXid (PCI:0000:07:00.0): 20034, Fatal, Link 30 LTSSM Fault Up"},
    {.pattern = "IO_PAGE_FAULT", .kind = EventKind::IommuFault, .source = kLinuxSource,
     .example = "amdgpu 0000:03:00.0: AMD-Vi: Event logged [IO_PAGE_FAULT domain=0x0010 address=0x1000 flags=0x0020]"},
    {.pattern = "IOTLB_INV_TIMEOUT", .kind = EventKind::IommuFault, .source = kLinuxSource,
     .example = "AMD-Vi: Event logged [IOTLB_INV_TIMEOUT device=0000:03:00.0 address=0x1000]"},
    {.pattern = "Request device * fault addr", .kind = EventKind::IommuFault, .source = kLinuxSource,
     .example = "DMAR: [DMA Read NO_PASID] Request device [03:00.0] fault addr 0x1000 [fault reason 0x06] PTE Read "
                "access is not set"},
    {.pattern = "Initialized * for * on minor", .kind = EventKind::Started, .source = kLinuxSource,
     .example = "[drm] Initialized amdgpu 3.61.0 for 0000:03:00.0 on minor 1"},
    {.pattern = "atomic ops is not supported", .kind = EventKind::Notice, .detail = log_detail::kNoAtomics,
     .source = kLinuxSource, .example = "amdgpu 0000:03:00.0: amdgpu: PCIE atomic ops is not supported"},
    {.pattern = "PCI rejects atomics", .kind = EventKind::AtomicsRejected, .name_after = "skipped device",
     .source = kLinuxSource, .example = "kfd kfd: amdgpu: skipped device 1002:67df, PCI rejects atomics 730<0"},
    {.pattern = "NOT added due to errors", .kind = EventKind::KfdRejected, .name_after = "device",
     .source = kLinuxSource, .example = "kfd kfd: amdgpu: device 1002:744c NOT added due to errors"},
    {.pattern = "Error initializing iommuv2", .kind = EventKind::KfdRejected, .detail = log_detail::kNeedsIommu,
     .source = kLinuxSource, .example = "kfd kfd: amdgpu: Error initializing iommuv2"},
    {.pattern = "not supported in kfd", .kind = EventKind::KfdRejected, .source = kLinuxSource,
     .example = "kfd kfd: amdgpu: GC IP 0b0501 not supported in kfd"},
    {.pattern = "kfd not supported on this ASIC", .kind = EventKind::KfdRejected, .source = kEarlierLinux,
     .example = "amdgpu 0000:03:00.0: kfd not supported on this ASIC"},
    {.pattern = "Direct firmware load for * failed", .kind = EventKind::FirmwareMissing, .name_after = "load for",
     .source = kLinuxSource,
     .example = "amdgpu 0000:03:00.0: Direct firmware load for amdgpu/gc_11_0_0_mec.bin failed with error -2"},
    {.pattern = "firmware: failed to load ", .kind = EventKind::FirmwareMissing, .name_after = "failed to load",
     .source = kLinuxSource, .example = "amdgpu 0000:03:00.0: firmware: failed to load amdgpu/gc_11_0_0_mec.bin (-2)"},
    {.pattern = "ailed to load *firmware \"", .kind = EventKind::FirmwareMissing, .name_after = "firmware",
     .source = kLinuxSource,
     .example = "amdgpu 0000:03:00.0: amdgpu: Failed to load firmware \"amdgpu/polaris10_smc.bin\""},
    {.pattern = "firmware *: fetch failed", .kind = EventKind::FirmwareMissing, .name_after = "firmware",
     .source = kLinuxSource,
     .example = "i915 0000:00:02.0: [drm] *ERROR* GT0: GuC firmware i915/dg2_guc_70.bin: fetch failed -ENOENT"},
    {.pattern = " firmware *.bin not found", .kind = EventKind::FirmwareMissing, .name_after = "firmware",
     .source = kLinuxSource, .example = "xe 0000:00:02.0: [drm] GT0: GuC firmware xe/bmg_guc_70.bin not found"},
    {.pattern = "VF BAR *no space", .kind = EventKind::Notice, .source = kLinuxSource,
     .example = "pci 0000:03:00.0: VF BAR 0 [mem size 0x400000000 64bit pref]: can't assign; no space"},
    {.pattern = "VF BAR *failed to assign", .kind = EventKind::Notice, .source = kLinuxSource,
     .example = "pci 0000:03:00.0: VF BAR 0 [mem size 0x400000000 64bit pref]: failed to assign"},
    {.pattern = "BAR *no space for [mem", .kind = EventKind::BarUnassigned, .source = kEarlierLinux,
     .example = "pci 0000:03:00.0: BAR 0: no space for [mem size 0x800000000 64bit pref]"},
    {.pattern = "BAR *failed to assign [mem", .kind = EventKind::BarUnassigned, .source = kEarlierLinux,
     .example = "pci 0000:03:00.0: BAR 0: failed to assign [mem size 0x800000000 64bit pref]"},
    {.pattern = "BAR *[mem*can't assign; no space", .kind = EventKind::BarUnassigned, .source = kLinuxSource,
     .example = "pci 0000:03:00.0: BAR 0 [mem size 0x800000000 64bit pref]: can't assign; no space"},
    {.pattern = "BAR *[mem*failed to assign", .kind = EventKind::BarUnassigned, .source = kLinuxSource,
     .example = "pci 0000:03:00.0: BAR 0 [mem size 0x800000000 64bit pref]: failed to assign"},
    {.pattern = "PCI I/O region assigned to your NVIDIA device", .kind = EventKind::BarUnassigned, .source = kNvidiaModule,
     .example = "NVRM: This PCI I/O region assigned to your NVIDIA device is invalid: BAR1 is 0M @ 0x0 "
                "(PCI:0000:9b:00.0)"},
    {.pattern = "necessary power cables", .kind = EventKind::PowerMissing, .source = kNvidiaModule,
     .example = "NVRM: GPU 0000:9b:00.0: GPU does not have the necessary power cables connected."},
    {.pattern = "C: submission disabled", .kind = EventKind::Notice, .detail = log_detail::kGucOff,
     .source = kLinuxSource, .example = "i915 0000:00:02.0: [drm] GT0: GUC: submission disabled"},
    {.pattern = "GuC submission disabled", .kind = EventKind::Notice, .detail = log_detail::kGucOff,
     .source = kLinuxSource, .example = "i915 0000:00:02.0: [drm] GuC submission disabled"},
    {.pattern = "Loading of *module* is rejected", .kind = EventKind::ModuleRejected, .source = kLinuxSource,
     .example = "Loading of module with unavailable key is rejected"},
    {.pattern = "unsigned module* is restricted", .kind = EventKind::ModuleRejected, .source = kLockdown,
     .example = "Lockdown: modprobe: unsigned module loading is restricted; see man kernel_lockdown.7"},
    {.pattern = "Key was rejected by service", .kind = EventKind::ModuleRejected, .source = kModprobe,
     .example = "modprobe: ERROR: could not insert 'nvidia': Key was rejected by service"},
    {.pattern = "Required key not available", .kind = EventKind::ModuleRejected, .source = kModprobe,
     .example = "modprobe: ERROR: could not insert 'amdgpu': Required key not available"},
    {.pattern = "Unknown symbol", .kind = EventKind::ModuleIncompatible, .detail = log_detail::kUnknownSymbol,
     .source = kLinuxSource, .example = "amdgpu: Unknown symbol drm_exec_init (err -2)"},
    {.pattern = "disagrees about version of symbol", .kind = EventKind::ModuleIncompatible, .source = kLinuxSource,
     .example = "amdkcl: disagrees about version of symbol module_layout"},
    {.pattern = "version magic * should be", .kind = EventKind::ModuleIncompatible, .source = kLinuxSource,
     .example = "nvidia: version magic '6.1.0-17-amd64 SMP' should be '6.1.0-18-amd64 SMP'"},
    {.pattern = "API mismatch", .kind = EventKind::VersionMismatch, .source = kNvidiaModule,
     .example = "NVRM: API mismatch: the client 'worker' (pid 7) has the version 580.65.06, but this kernel module "
                "has the version 570.172.08."},
    {.pattern = "requires use of the NVIDIA open kernel modules", .kind = EventKind::Unsupported,
     .detail = log_detail::kNeedsOpenModule, .source = kNvidiaLogs,
     .example = "NVRM: The NVIDIA GPU 0000:9b:00.0 (PCI ID: 10de:2b85) installed in this system requires use of the "
                "NVIDIA open kernel modules."},
    {.pattern = "not supported by open", .kind = EventKind::Unsupported, .detail = log_detail::kNeedsClosedModule,
     .source = kNvidiaModule,
     .example = "NVRM: The NVIDIA GPU 0000:9b:00.0 (PCI ID: 10de:2b85) installed in this system is not supported by "
                "open nvidia.ko because it does not include the required GPU System Processor (GSP)."},
    {.pattern = "supported through the NVIDIA * Legacy", .kind = EventKind::Unsupported,
     .detail = log_detail::kOtherBranch, .source = kClosedNvidiaModule,
     .example = "NVRM: The NVIDIA Tesla K80 GPU installed in this system is supported through the NVIDIA 470.xx "
                "Legacy drivers."},
    {.pattern = "not supported by the NVIDIA", .kind = EventKind::Unsupported, .detail = log_detail::kOtherBranch,
     .source = kNvidiaModule,
     .example = "NVRM: The NVIDIA GPU 0000:9b:00.0 (PCI ID: 10de:2b85) installed in this system is not supported by "
                "the NVIDIA 535.183.01 driver release."},
    {.pattern = "requires experimental hardware support", .kind = EventKind::Unsupported, .source = kLinuxSource,
     .example = "amdgpu 0000:03:00.0: This hardware requires experimental hardware support."},
    {.pattern = "Unsupported asic", .kind = EventKind::Unsupported, .source = kLinuxSource,
     .example = "amdgpu 0000:03:00.0: amdgpu: Unsupported asic type: 36!"},
    {.pattern = "Failed to add * ip block", .kind = EventKind::Unsupported, .source = kLinuxSource,
     .example = "amdgpu 0000:03:00.0: amdgpu: Failed to add common ip block(GC_HWIP:0xc0001)"},
    {.pattern = "Your graphics device * supported", .kind = EventKind::Unsupported, .source = kLinuxSource,
     .example = "i915 0000:00:02.0: Your graphics device 7d55 is not properly supported by i915 in this kernel "
                "version."},
    {.pattern = "packed SOS count exceeds", .kind = EventKind::InitFailed, .detail = log_detail::kFirmwareFormat,
     .source = kLinuxSource, .example = "amdgpu 0000:03:00.0: amdgpu: packed SOS count exceeds maximum limit"},
    {.pattern = "Unknown firmware type", .kind = EventKind::InitFailed, .detail = log_detail::kFirmwareFormat,
     .source = kLinuxSource, .example = "amdgpu 0000:03:00.0: amdgpu: Unknown firmware type"},
    {.pattern = "fw_status: 0x* failed", .kind = EventKind::InitFailed, .detail = log_detail::kSelfTest,
     .source = kLinuxSource,
     .example = "amdgpu 0000:03:00.0: amdgpu: socket: 0, aid: 1, hbm: 2, fw_status: 0x21, memory training failed"},
    {.pattern = "PSP create ring failed", .kind = EventKind::InitFailed, .detail = log_detail::kPsp,
     .source = kLinuxSource, .example = "amdgpu 0000:03:00.0: amdgpu: PSP create ring failed!"},
    {.pattern = "PSP load * failed", .kind = EventKind::InitFailed, .detail = log_detail::kPsp, .source = kLinuxSource,
     .example = "amdgpu 0000:03:00.0: amdgpu: PSP load asd failed!"},
    {.pattern = "PSP firmware loading failed", .kind = EventKind::InitFailed, .detail = log_detail::kPsp,
     .source = kLinuxSource, .example = "amdgpu 0000:03:00.0: amdgpu: PSP firmware loading failed"},
    {.pattern = "invalid ip discovery binary signature", .kind = EventKind::InitFailed,
     .detail = log_detail::kDiscovery, .source = kLinuxSource,
     .example = "amdgpu 0000:03:00.0: amdgpu: get invalid ip discovery binary signature"},
    {.pattern = "gpu post error", .kind = EventKind::InitFailed, .detail = log_detail::kPost, .source = kLinuxSource,
     .example = "amdgpu 0000:03:00.0: amdgpu: gpu post error!"},
    {.pattern = "Missing ENDBR: *[nvidia", .kind = EventKind::InitFailed, .detail = log_detail::kBranchTracking,
     .source = kLinuxSource, .example = "Missing ENDBR: _nv011430rm+0x0/0x10 [nvidia]"},
    {.pattern = "_init of IP block", .kind = EventKind::InitFailed, .detail = log_detail::kIpBlock,
     .source = kLinuxSource, .example = "amdgpu 0000:03:00.0: amdgpu: early_init of IP block <psp> failed -19"},
    {.pattern = "Unable to locate a BIOS ROM", .kind = EventKind::InitFailed, .source = kLinuxSource,
     .example = "amdgpu 0000:03:00.0: amdgpu: Unable to locate a BIOS ROM"},
    {.pattern = "Fatal error during GPU init", .kind = EventKind::InitFailed, .detail = log_detail::kFatal,
     .source = kLinuxSource, .example = "amdgpu 0000:03:00.0: amdgpu: Fatal error during GPU init"},
    {.pattern = "RmInitAdapter failed", .kind = EventKind::InitFailed, .detail = log_detail::kAdapter,
     .source = kNvidiaModule, .example = "NVRM: GPU 0000:9b:00.0: RmInitAdapter failed! (0x62:0x40:1860)"},
    {.pattern = "declaring it wedged", .kind = EventKind::InitFailed, .detail = log_detail::kWedged,
     .source = kLinuxSource,
     .example = "i915 0000:00:02.0: [drm] *ERROR* GT0: Failed to initialize GPU, declaring it wedged!"},
    {.pattern = "In Survivability Mode", .kind = EventKind::InitFailed, .detail = log_detail::kSurvivability,
     .source = kLinuxSource, .example = "xe 0000:00:02.0: In Survivability Mode"},
    {.pattern = "probe of * failed with error", .kind = EventKind::InitFailed, .source = kLinuxSource,
     .example = "amdgpu: probe of 0000:03:00.0 failed with error -22"},
    {.pattern = "probe with driver * failed with error", .kind = EventKind::InitFailed, .source = kLinuxSource,
     .example = "amdgpu 0000:03:00.0: probe with driver amdgpu failed with error -22"},
};
// clang-format on

// clang-format off
constexpr LogPrefix kLogPrefixes[] = {
    {.word = "amdgpu", .vendor = Vendor::Amd},
    {.word = "kfd", .vendor = Vendor::Amd},
    {.word = "amdkfd", .vendor = Vendor::Amd},
    {.word = "amdkcl", .vendor = Vendor::Amd},
    {.word = "amdttm", .vendor = Vendor::Amd},
    {.word = "amd_sched", .vendor = Vendor::Amd},
    {.word = "amdxcp", .vendor = Vendor::Amd},
    {.word = "radeon", .vendor = Vendor::Amd},
    {.word = "NVRM", .vendor = Vendor::Nvidia},
    {.word = "nvidia", .vendor = Vendor::Nvidia},
    {.word = "nvidia_uvm", .vendor = Vendor::Nvidia},
    {.word = "i915", .vendor = Vendor::Intel},
    {.word = "xe", .vendor = Vendor::Intel},
    {.word = "Fence", .vendor = Vendor::Intel},
    {.word = "[drm]"},
    {.word = "[drm"},
    {.word = "Loading"},
    {.word = "Lockdown"},
    {.word = "modprobe"},
    {.word = "pci", .must_name_a_gpu = true},
    {.word = "AMD", .must_name_a_gpu = true},
    {.word = "DMAR", .must_name_a_gpu = true},
    {.word = "mali", .must_name_a_gpu = true},
    {.word = "panfrost", .must_name_a_gpu = true},
    {.word = "panthor", .must_name_a_gpu = true},
    {.word = "etnaviv", .must_name_a_gpu = true},
    {.word = "galcore", .must_name_a_gpu = true},
    {.word = "nvgpu", .must_name_a_gpu = true},
    {.word = "gk20a", .must_name_a_gpu = true},
};
// clang-format on

// Without its quotes, or a colon at its end.
std::string word_after(std::string_view text, std::string_view marker) {
  const size_t at = text.find(std::string(marker) + ' ');
  if (at == std::string_view::npos) return "";
  text.remove_prefix(at + marker.size() + 1);
  if (text.starts_with('"')) text.remove_prefix(1);
  std::string_view word = text.substr(0, text.find_first_of(" ,\""));
  if (word.ends_with(':')) word.remove_suffix(1);
  return std::string(word);
}

std::optional<LogMeaning> meaning_of_xid(const std::string& digits, std::string_view text) {
  const auto number = parse_unsigned(digits);
  if (!number || *number > 9999) return std::nullopt;
  const Xid& xid = find_xid(static_cast<int>(*number), text);
  return LogMeaning{
      .kind = xid.kind, .detail = std::string(xid.detail), .xid = static_cast<int>(*number), .source = xid.source};
}

LogMeaning meaning_of_message(const LogMessage& message, std::string_view text) {
  return {.kind = message.kind,
          .detail = message.name_after.empty() ? std::string(message.detail) : word_after(text, message.name_after),
          .source = message.source};
}

}  // namespace

std::span<const LogMessage> log_messages() { return kLogMessages; }

const LogMessage* find_log_message(std::string_view text) {
  for (const LogMessage& message : kLogMessages) {
    if (contains_pattern(text, message.pattern)) return &message;
  }
  return nullptr;
}

std::optional<LogMeaning> meaning_of_line(std::string_view text) {
  if (const size_t at = text.find("NVRM: Xid ("); at != std::string_view::npos) {
    return meaning_of_xid(word_after(text.substr(at), "):"), text);
  }
  const LogMessage* message = find_log_message(text);
  return message == nullptr ? std::nullopt : std::optional(meaning_of_message(*message, text));
}

std::optional<LogMeaning> meaning_of_phrase(std::string_view text) {
  if (auto meaning = meaning_of_line(text)) return meaning;
  const std::string typed = ' ' + lower(text);
  for (const char* marker : {" xid", " xid:", " xid error", "):"}) {
    auto meaning = contains(typed, " xid") ? meaning_of_xid(word_after(typed, marker), text) : std::nullopt;
    if (meaning) return meaning;
  }
  for (const LogMessage& message : kLogMessages) {
    if (contains_pattern(typed, lower(message.pattern))) return meaning_of_message(message, text);
  }
  return std::nullopt;
}

const LogPrefix* find_log_prefix(std::string_view word) { return find_row(kLogPrefixes, word, &LogPrefix::word); }

}  // namespace gpuready
