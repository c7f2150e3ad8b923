#include "rules/fixes.hpp"

#include "base/files.hpp"
#include "base/format.hpp"

namespace gpuready {
namespace {

// `verbs` has the same shape as `packages`: the command for each family.
Fix package_fix(const System& system, std::string text, const Packages& verbs, const Packages& packages) {
  static constexpr std::string Packages::* kFamilies[] = {&Packages::apt, &Packages::dnf, &Packages::pacman,
                                                          &Packages::zypper};
  const PackageManager manager = package_manager(system);
  if (manager == PackageManager::Unknown) {
    return {.text = packages.apt.empty() ? text : format("{} (On Debian: {}.)", text, packages.apt)};
  }
  const auto family = kFamilies[static_cast<size_t>(manager)];
  if ((packages.*family).empty()) return {.text = std::move(text)};
  return {.text = std::move(text), .command = words(format("sudo {} {}", verbs.*family, packages.*family))};
}

std::string sed_literal(std::string_view text) {
  std::string escaped;
  for (const char letter : text) {
    if (has(std::string_view("\\/.*[]^$"), letter)) escaped += '\\';
    escaped += letter;
  }
  return escaped;
}

// A user's own file may be a link to one of root's, so root is never told to write it.
Fix file_fix(std::string text, const Strings& command, const Repair& repair) {
  if (!is_system_file(repair.path)) return {std::move(text), command};
  Fix fix{std::move(text), {"sudo"}, repair};
  append(fix.command, command);
  return fix;
}

}  // namespace

bool is_system_file(const std::string& path) {
  static const Strings kFolders = words("/etc/ /usr/ /lib/ /opt/ /run/modprobe.d/ /run/udev/");
  return !contains(path, "/../") && starts_with_any(path, kFolders);
}

PackageManager package_manager(const System& system) {
  static constexpr std::pair<std::string_view, PackageManager> kByName[] = {
      {"debian", PackageManager::Apt},  {"ubuntu", PackageManager::Apt},      {"fedora", PackageManager::Dnf},
      {"rhel", PackageManager::Dnf},    {"centos", PackageManager::Dnf},      {"rocky", PackageManager::Dnf},
      {"alma", PackageManager::Dnf},    {"arch", PackageManager::Pacman},     {"manjaro", PackageManager::Pacman},
      {"suse", PackageManager::Zypper}, {"opensuse", PackageManager::Zypper}, {"sles", PackageManager::Zypper}};
  for (const std::string& name : words(lower(format("{} {}", system.os_id, system.os_like)))) {
    for (const auto& [prefix, manager] : kByName) {
      if (name.starts_with(prefix)) return manager;
    }
  }
  return PackageManager::Unknown;
}

Fix install_fix(const System& system, std::string text, const Packages& packages) {
  return package_fix(system, std::move(text), {"apt install", "dnf install", "pacman -S", "zypper install"}, packages);
}

Fix remove_fix(const System& system, std::string text, const Packages& packages) {
  return package_fix(system, std::move(text), {"apt remove", "dnf remove", "pacman -R", "zypper remove"}, packages);
}

Fix export_fix(std::string text, const std::string& name, const std::string& value) {
  return {.text = std::move(text), .command = {"export", format("{}={}", name, value)}};
}

Fix unset_fix(std::string text, const Strings& names) {
  Strings command{"unset"};
  append(command, names);
  return {.text = std::move(text), .command = command};
}

Fix edit_file_fix(std::string text, const std::string& path) {
  return {.text = std::move(text), .command = is_system_file(path) ? Strings{"sudoedit", path} : Strings{}};
}

Fix write_file_fix(std::string text, const std::string& path, const Strings& file_lines) {
  const bool echo_is_enough =
      file_lines.size() == 1 && !contains(file_lines[0], "\\") && !file_lines[0].starts_with('-');
  std::string script = format("mkdir -p {} && {} {} > {}", script_quote(parent_path(path)),
                              echo_is_enough ? "echo" : "printf '%s\\n'", script_join(file_lines), script_quote(path));
  if (path.starts_with("/etc/ld.so.conf")) script += " && ldconfig";
  if (path.starts_with("/etc/systemd/")) script += " && systemctl daemon-reload";
  return file_fix(std::move(text), {"sh", "-c", script},
                  {.kind = RepairKind::WriteFile, .path = path, .content = join(file_lines, "\n") + '\n'});
}

Fix disable_line_fix(std::string text, const std::string& path, int line, const std::string& statement) {
  // Each line is changed only if it still says the same.
  Strings steps;
  for (const std::string& row : split(statement, '\n')) {
    steps.push_back(format("{}s/^\\s*{}\\s*$/# &/", line + std::ssize(steps), sed_literal(row)));
  }
  return file_fix(std::move(text), {"sed", "-i", "--follow-symlinks", join(steps, "; "), path},
                  {.kind = RepairKind::DisableLine, .path = path, .content = statement, .line = line});
}

Fix disable_file_fix(std::string text, const std::string& path) {
  return file_fix(std::move(text), {"mv", path, path + ".disabled", "-i"},
                  {.kind = RepairKind::DisableFile, .path = path});
}

}  // namespace gpuready
