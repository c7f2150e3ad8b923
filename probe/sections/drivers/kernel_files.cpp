#include <unistd.h>

#include <cerrno>

#include "base/files.hpp"
#include "base/format.hpp"
#include "knowledge/chips.hpp"
#include "probe/sections/drivers/parsers.hpp"
#include "probe/sections/drivers/readers.hpp"

namespace gpuready {
namespace {

// A search by pattern takes a folder that may not be listed for an empty one.
bool note_if_closed(Snapshot& out, const std::string& folder) {
  if (!is_refused(folder, R_OK | X_OK)) return false;
  note_unread(out, folder, system_error(folder, EACCES), {"sudo", "gpuready", "doctor"});
  return true;
}

// In kmod's order: a file hides those of the same name in the later folders.
std::vector<ModprobeLine> read_modprobe(Snapshot& out) {
  std::vector<ModprobeLine> found;
  Strings seen;
  for (const char* folder : {"/etc", "/run", "/usr/local/lib", "/usr/lib", "/lib"}) {
    if (note_if_closed(out, format("{}/modprobe.d", folder))) continue;
    for (const std::string& path : glob_paths(format("{}/modprobe.d/*.conf", folder))) {
      if (has(seen, base_name(path))) continue;
      seen.push_back(base_name(path));
      if (real_path(path) == "/dev/null") continue;
      const auto text = read_regular_file(path);
      if (!text) note_unread(out, path, text.error(), {"sudo", "cat", path});
      if (text && found.size() < kModprobeLineLimit) append(found, parse_modprobe(path, *text));
    }
  }
  return found;
}

// Root may learn what a file says, and quotes it only to a user who could read it too.
void drop_closed_quotes(const Subject& subject, KernelFiles& files) {
  Strings open;
  read_as_subject(subject, [&] {
    for (const ModprobeLine& line : files.modprobe) {
      if (!is_refused(line.file, R_OK)) add_once(open, line.file);
    }
    for (const DkmsModule& module : files.dkms) {
      if (!is_refused(module.log, R_OK)) add_once(open, module.log);
    }
  });
  for (ModprobeLine& line : files.modprobe) {
    if (has(open, line.file)) continue;
    line.text.clear();
    if (line.verb == "blacklist") line.arguments.clear();
  }
  for (DkmsModule& module : files.dkms) {
    if (!has(open, module.log)) module.errors.clear();
  }
}

StringMap read_kernel_config(const std::string& release) {
  if (const auto packed = read_regular_file("/proc/config.gz")) {
    if (const auto text = gunzip(*packed)) return parse_kernel_config(*text);
  }
  for (const std::string& path : {"/boot/config-" + release, format("/usr/lib/modules/{}/config", release)}) {
    if (const auto text = read_regular_file(path)) return parse_kernel_config(*text);
  }
  return {};
}

void read_signing(KernelFiles& files) {
  // Four bytes of attributes come before an EFI variable's value.
  const auto flag = [](const char* pattern) -> std::optional<bool> {
    for (const std::string& path : glob_paths(pattern)) {
      const std::string bytes = read_regular_file(path).value_or("");
      if (bytes.size() > 4) return bytes[4] == 1;
    }
    return std::nullopt;
  };
  files.secure_boot = flag("/sys/firmware/efi/efivars/SecureBoot-*");
  if (flag("/sys/firmware/efi/efivars/MokSBStateRT-*").value_or(false)) files.secure_boot = false;
  const std::string lockdown = read_attribute("/sys/kernel/security/lockdown").value_or("");
  // Some distributions boot securely and yet load any module.
  files.signatures_enforced = contains(lockdown, "[integrity]") || contains(lockdown, "[confidentiality]") ||
                              read_attribute("/sys/module/module/parameters/sig_enforce").value_or("") == "Y" ||
                              (files.secure_boot.value_or(false) && !contains(lockdown, "[none]"));
  for (const char* key :
       {"/var/lib/shim-signed/mok/MOK.der", "/var/lib/dkms/mok.pub", "/etc/pki/akmods/certs/public_key.der"}) {
    if (files.signing_key.empty() && exists(key)) files.signing_key = key;
  }
}

// Where the kernel looks, and as it may be compressed.
bool has_firmware(const std::string& release, std::string_view name) {
  const std::string custom = read_attribute("/sys/module/firmware_class/parameters/path").value_or("");
  for (const std::string& folder : Strings{custom, "/lib/firmware/updates/" + release, "/lib/firmware/updates",
                                           "/lib/firmware/" + release, "/lib/firmware"}) {
    for (const char* ending : {"", ".zst", ".xz", "/*"}) {
      const std::string pattern = glob_escape(format("{}/{}", folder, name)) + ending;
      const Strings paths = folder.empty() ? Strings{} : glob_paths(pattern);
      if (!paths.empty() && !is_directory(paths.front())) return true;
    }
  }
  return false;
}

}  // namespace

KernelFiles read_kernel_files(const Snapshot& known, Snapshot& out) {
  const std::string& release = known.system.kernel;
  KernelFiles files{.modprobe = read_modprobe(out), .dkms = read_dkms(), .config = read_kernel_config(release)};
  drop_closed_quotes(known.subject, files);
  read_modules(release, files);
  read_signing(files);
  for (const Gpu& gpu : known.gpus) {
    const auto chip = find_chip(gpu.vendor_id, gpu.device_id);
    if (gpu.bound() || !chip || chip->firmware.empty()) continue;
    if (note_if_closed(out, "/lib/firmware/" + parent_path(chip->firmware))) continue;
    for (const std::string& name : {std::string(chip->firmware), parent_path(chip->firmware)}) {
      if (!files.firmware.contains(name)) files.firmware[name] = has_firmware(release, name);
    }
  }
  return files;
}

}  // namespace gpuready
