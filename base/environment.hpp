#pragma once

#include "base/result.hpp"
#include "base/text.hpp"

namespace gpuready {

// This process's variable.
std::optional<std::string> variable(const char* name);
StringMap current_environment();
// NUL-separated NAME=value entries, as in /proc/PID/environ.
StringMap parse_environment(std::string_view block);
// For exec: NAME=value entries, and a list of pointers into some texts that ends with null.
Strings environment_entries(const StringMap& environment);
std::vector<char*> c_strings(Strings& texts);

// Searches PATH, then the system's sbin folders. A name with a slash is taken as it is.
std::optional<std::string> find_program(const std::string& name);
// Finds a program that is to run: root passes over programs that others can write.
Result<std::string> find_program_to_run(const std::string& name);

// With links resolved, with or without /proc; "" if it is gone.
std::string own_executable();
// This executable's folder, and ../libexec/gpuready.
Strings helper_folders();
// A private helper in one of the helper folders.
Result<std::string> helper_path(const std::string& name);

// "2026-01-31T09:00:00Z".
std::string utc_timestamp(int64_t seconds_since_epoch);
std::string utc_now();
uint64_t microseconds_since_boot();
// Another after each boot. Empty without /proc.
std::string boot_id();

}  // namespace gpuready
