#pragma once

#include <chrono>

#include "model/snapshot.hpp"

namespace gpuready {

// Fills `gpus` and `kfd`, from files that identify a device and do not wake it. `system` must be known.
void read_gpus(Snapshot& machine, std::chrono::milliseconds timeout);

// Each source adds to `gpus`, or completes its rows.
void add_pci_gpus(Snapshot& machine);
void add_kfd_topology(Snapshot& machine);
void add_nvidia_details(Snapshot& machine);
void add_board_gpus(Snapshot& machine);

// Fills in what every device's sysfs folder says: the driver, the DRM nodes and the power state.
void describe_device(Gpu& gpu, const StringMap& uevent);

// Fills in what the table of chips says of its ids.
void name_from_table(Gpu& gpu);

using KfdProperties = std::map<std::string, uint64_t, std::less<>>;

// "key decimal" lines. Nothing if the text is not a node's properties.
std::optional<KfdProperties> parse_kfd_properties(std::string_view text);

}  // namespace gpuready
