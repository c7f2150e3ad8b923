#pragma once

#include "model/gpu.hpp"

namespace gpuready {

// Adds to `udev_rules` and `rival_rules` what this file says of the node's group and mode.
void add_udev_rules(const std::string& file, std::string_view text, Node& node);

// Applies every file that udev reads.
void read_udev_rules(Node& node);

}  // namespace gpuready
