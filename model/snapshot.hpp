#pragma once

#include "model/changes.hpp"
#include "model/containers.hpp"
#include "model/drivers.hpp"
#include "model/gpu.hpp"
#include "model/health.hpp"
#include "model/install.hpp"
#include "model/program.hpp"
#include "model/runtimes.hpp"
#include "model/smoke.hpp"
#include "model/state.hpp"
#include "model/system.hpp"
#include "model/video.hpp"
#include "model/workload.hpp"

namespace gpuready {

enum class Reason : uint8_t { Absent, Denied, TimedOut, Crashed, Malformed, Failed };
GPUREADY_ENUM_NAMES(Reason, "absent", "denied", "timed-out", "crashed", "malformed", "failed")

// Something that could not be read. A rule that needs it claims neither health nor fault.
struct Unchecked {
  std::string what;  // A path, or a probe section's name.
  Reason reason = Reason::Failed;
  std::string why;
  Strings command;  // A command that would read what is missing.
  GPUREADY_FIELDS(what, reason, why, command)
};

// A program, and the facts that differ with its account, variables and root folder.
struct ProgramFacts {
  Program program;
  Subject subject;
  std::optional<System> system;  // Inside its container or sandbox.
  std::vector<Node> nodes;
  std::vector<Runtime> runtimes;
  std::vector<Icd> icds;
  std::vector<VulkanDriver> vulkan_drivers;
  VideoFacts video;
  InstallFacts install;
  WorkloadFacts workload;
  std::vector<SmokeResult> smoke;
  std::vector<Experiment> experiments;
  std::vector<Unchecked> unchecked;
  GPUREADY_FIELDS(program, subject, system, nodes, runtimes, icds, vulkan_drivers, video, install, workload, smoke,
                  experiments, unchecked)
};

inline constexpr int kSnapshotFormat = 1;

// All that is known of a machine, and of one subject on it. Rules see nothing else.
struct Snapshot {
  int snapshot_format = kSnapshotFormat;
  std::string version;
  std::string time;
  bool quick = true;  // No kernel was tried.
  System system;
  Subject subject;
  std::vector<Gpu> gpus;
  Kfd kfd;
  std::vector<Node> nodes;
  DriverFacts drivers;
  KernelLog kernel_log;
  HealthFacts health;
  HealthState state;
  std::vector<Runtime> runtimes;
  std::vector<Icd> icds;
  std::vector<VulkanDriver> vulkan_drivers;
  VideoFacts video;
  InstallFacts install;
  RecentChanges changes;
  ContainerFacts containers;
  WorkloadFacts workload;
  std::vector<SmokeResult> smoke;
  std::vector<Unchecked> unchecked;
  std::vector<Experiment> experiments;
  std::vector<ProgramFacts> programs;
  std::optional<Program> program;  // Set only in a program's view of the machine, which is never stored.
  GPUREADY_FIELDS(snapshot_format, version, time, quick, system, subject, gpus, kfd, nodes, drivers, kernel_log, health,
                  runtimes, icds, vulkan_drivers, install, containers, workload, smoke, unchecked, state, video,
                  changes, experiments, programs)

  [[nodiscard]] bool in_container() const { return system.container != ContainerKind::None; }
  // Its software comes from an image. An LXC container is kept up as a machine is.
  [[nodiscard]] bool in_image() const { return in_container() && system.container != ContainerKind::Lxc; }
  // The question is about these programs, and not about the machine.
  [[nodiscard]] bool names_programs() const { return !programs.empty() && programs.front().program.named; }
  [[nodiscard]] const Gpu* gpu(std::string_view id) const;
  [[nodiscard]] const Node* node(std::string_view path) const;
  // False if this path or probe section is among `unchecked`.
  [[nodiscard]] bool checked(std::string_view what) const;
  // The bound GPUs of a vendor, or of all vendors, in index order.
  [[nodiscard]] std::vector<const Gpu*> bound_gpus(Vendor vendor = Vendor::None) const;
  // A container, pod or job was not given this GPU.
  [[nodiscard]] bool withheld(const Gpu& candidate) const;
};

Strings ids_of(const std::vector<const Gpu*>& gpus);
// These GPUs, with a card's address in place of its partitions where all of them are there.
Strings by_card(const Snapshot& machine, const Strings& gpus);
// Partitions of one card count once.
size_t count_cards(const std::vector<const Gpu*>& gpus);

}  // namespace gpuready
