#pragma once

// A card, the kernel driver that should compute on it, and the causes that keep the two apart.

#include "knowledge/chips.hpp"
#include "rules/driver/remedies.hpp"
#include "rules/health/evidence.hpp"
#include "rules/topic.hpp"

namespace gpuready {

struct CardDriver {
  CardDriver(const Snapshot& snapshot, const Gpu& card);

  const Snapshot& machine;
  const Gpu& gpu;
  Chip chip;                 // Empty if the tables lack it.
  Strings drivers;           // The modules that could compute on it, the likeliest first.
  std::string driver;        // The likeliest.
  const KernelFiles& files;  // Empty in a container.
  const CardSetup& setup;

  [[nodiscard]] bool driver_loaded() const;
  // The running kernel's copy of the driver: a packaged one, or its own.
  [[nodiscard]] const ModuleFile* module_file(bool out_of_tree) const;
  [[nodiscard]] const DkmsModule* dkms() const;
  [[nodiscard]] bool has_packaged_driver() const;
  [[nodiscard]] bool kernel_predates_chip() const;
  // NVIDIA's closed module is loaded, and cannot start this chip.
  [[nodiscard]] bool needs_open_module() const;
  [[nodiscard]] LogEvents events(std::initializer_list<EventKind> kinds) const {
    return gpu_events(machine, gpu, kinds);
  }
};

// A check gives its finding if it may be the cause. binding.cpp takes the best ranked, and adds the GPU to it.
std::optional<Finding> held_by_other_driver(const CardDriver& card);
std::optional<Finding> driver_blacklisted(const CardDriver& card);
std::optional<Finding> bar_unassigned(const CardDriver& card);
std::optional<Finding> firmware_failed_to_load(const CardDriver& card);
std::optional<Finding> firmware_not_installed(const CardDriver& card);
std::optional<Finding> signature_rejected(const CardDriver& card);
std::optional<Finding> module_not_built(const CardDriver& card);
std::optional<Finding> failed_at_known_step(const CardDriver& card);
std::optional<Finding> packaged_driver_fails_apu(const CardDriver& card);
std::optional<Finding> nvidia_driver_unsuited(const CardDriver& card);
std::optional<Finding> kernel_too_old(const CardDriver& card);

// Another GPU, a discrete one, is ready to compute.
bool has_working_card_besides(const Snapshot& machine, const Gpu& gpu);

// An option of the kernel's command line. The kernel takes dashes and underscores in its name alike.
struct BootOption {
  std::string written;
  std::string name;
  std::string value;

  // The option with these items gone from its list. Empty if it has none of them, or nothing else.
  [[nodiscard]] std::string without(const Strings& items) const;
};
std::vector<BootOption> boot_options(const System& system);

// The file, the number and what may be quoted of the line.
std::string modprobe_evidence(const ModprobeLine& line);

}  // namespace gpuready
