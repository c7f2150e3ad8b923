#pragma once

// Fixes that many rules give, each with its command to paste.

#include "model/finding.hpp"
#include "model/system.hpp"

namespace gpuready {

enum class PackageManager : uint8_t { Apt, Dnf, Pacman, Zypper, Unknown };
PackageManager package_manager(const System& system);

// Space-separated names for each family of distributions. One that has no such package is left empty.
struct Packages {
  std::string apt;
  std::string dnf;
  std::string pacman;
  std::string zypper;
};

// These are only printed. Where the distribution has no such package, they have text and no command.
Fix install_fix(const System& system, std::string text, const Packages& packages);
Fix remove_fix(const System& system, std::string text, const Packages& packages);
Fix export_fix(std::string text, const std::string& name, const std::string& value);
Fix unset_fix(std::string text, const Strings& names);

bool is_system_file(const std::string& path);
// To be done by hand, in an editor.
Fix edit_file_fix(std::string text, const std::string& path);

// `gpuready fix` can apply these. For a file that is not the system's they are printed, and without sudo.
Fix write_file_fix(std::string text, const std::string& path, const Strings& file_lines);
Fix disable_line_fix(std::string text, const std::string& path, int line, const std::string& statement);
Fix disable_file_fix(std::string text, const std::string& path);

}  // namespace gpuready
