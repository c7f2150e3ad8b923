#include <linux/posix_acl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <cstring>

#include "base/files.hpp"
#include "base/format.hpp"
#include "probe/core/nodes.hpp"

namespace gpuready {
namespace {

std::string extended_attribute(const std::string& path, const char* name) {
  char value[4096];
  const ssize_t size = ::getxattr(path.c_str(), name, value, sizeof value);
  return {value, static_cast<size_t>(std::max<ssize_t>(size, 0))};
}

// nvidia-uvm has no sysfs entry, and takes a new major each time that it is loaded.
std::string uvm_numbers() {
  for (const std::string& line : lines(read_file("/proc/devices").value_or(""))) {
    if (const Strings row = words(line); row.size() == 2 && row[1] == "nvidia-uvm") return row[0] + ":0";
  }
  return "";
}

std::string numbers_from_kernel(const Node& node) {
  if (node.kind == NodeKind::NvidiaUvm) return uvm_numbers();
  const char* device_class = node.kind == NodeKind::Kfd ? "kfd" : node.path.starts_with("/dev/dri/") ? "drm" : "misc";
  return read_attribute(format("/sys/class/{}/{}/dev", device_class, base_name(node.path))).value_or("");
}

}  // namespace

Strings parse_acl(std::string_view attribute) {
  struct Entry {
    uint16_t tag;
    uint16_t permissions;
    uint32_t id;
  };
  Strings entries;
  for (size_t at = sizeof(uint32_t); at + sizeof(Entry) <= attribute.size(); at += sizeof(Entry)) {
    Entry entry{};
    std::memcpy(&entry, &attribute[at], sizeof entry);
    const std::string rights = format("{}{}-", (entry.permissions & ACL_READ) != 0 ? 'r' : '-',
                                      (entry.permissions & ACL_WRITE) != 0 ? 'w' : '-');
    if (entry.tag == ACL_USER) entries.push_back(format("user:{}:{}", entry.id, rights));
    if (entry.tag == ACL_GROUP_OBJ) entries.push_back(format("group::{}", rights));
    if (entry.tag == ACL_GROUP) entries.push_back(format("group:{}:{}", entry.id, rights));
  }
  return entries;
}

std::optional<uint32_t> mode_of_closed_folder(const Node& node) {
  const std::string folder = parent_path(node.path);
  struct stat status{};
  const bool closed = is_refused(folder, X_OK) && ::stat(folder.c_str(), &status) == 0;
  return closed ? std::optional<uint32_t>(status.st_mode & 0777) : std::nullopt;
}

void describe_node(Node& node) {
  if (node.kind != NodeKind::Card) node.kernel_numbers = numbers_from_kernel(node);
  struct stat status{};
  if (::stat(node.path.c_str(), &status) != 0) {
    node.closed_folder_mode = mode_of_closed_folder(node);
    return;
  }
  node.present = true;
  node.is_device = S_ISCHR(status.st_mode);
  node.uid = status.st_uid;
  node.gid = status.st_gid;
  node.mode = status.st_mode & 0777;
  node.numbers = format("{}:{}", major(status.st_rdev), minor(status.st_rdev));
  node.acl = parse_acl(extended_attribute(node.path, "system.posix_acl_access"));
  node.security_label = trim(extended_attribute(node.path, "security.selinux"));
}

}  // namespace gpuready
