#pragma once

// Drivers name the process that was at fault, and that name is the user's business.

#include <string>

namespace gpuready {

// For the places where known messages have a name.
std::string without_process_names(std::string text);
// For an unknown message, which may have a name anywhere: it ends before the first sign of a process or serial number.
std::string cut_before_names(const std::string& text);

}  // namespace gpuready
