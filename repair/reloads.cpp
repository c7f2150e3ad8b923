#include "base/environment.hpp"
#include "base/files.hpp"
#include "repair/change.hpp"

namespace gpuready {

std::vector<Strings> reload_commands(const Changes& changes) {
  struct Reload {
    const char* changed;
    const char* sign_of_life;
    const char* command;
  };
  static constexpr Reload kReloads[] = {{"/etc/group", "/run/nscd/socket", "nscd -i group"},
                                        {"/etc/ld.so.conf", "/etc/ld.so.conf", "ldconfig"},
                                        {"/etc/udev/", "/run/udev/control", "udevadm control --reload"},
                                        {"/etc/systemd/", "/run/systemd/system", "systemctl daemon-reload"}};
  std::vector<Strings> commands;
  for (const Reload& reload : kReloads) {
    const Strings command = words(reload.command);
    const auto calls_for_it = [&](const Change& change) { return change.path.starts_with(reload.changed); };
    if (std::ranges::any_of(changes, calls_for_it) && exists(reload.sign_of_life) && find_program(command[0])) {
      commands.push_back(command);
    }
  }
  return commands;
}

}  // namespace gpuready
