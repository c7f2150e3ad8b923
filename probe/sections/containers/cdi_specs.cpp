#include <sys/stat.h>
#include <sys/sysmacros.h>

#include <cctype>
#include <cerrno>
#include <set>

#include "base/files.hpp"
#include "base/format.hpp"
#include "base/version.hpp"
#include "formats/document.hpp"
#include "probe/sections/containers/readers.hpp"

namespace gpuready {
namespace {

constexpr size_t kCdiFileLimit = 256;

std::optional<uint32_t> cdi_number(const Document& value) {
  const auto number = parse_unsigned(value.text);
  if (!number || *number > UINT32_MAX) return std::nullopt;
  return static_cast<uint32_t>(*number);
}

class CdiReader {
 public:
  CdiReader(CdiSpec& spec, Strings& host_files) : spec_(spec), host_files_(host_files) {}

  void read(const Document& root) {
    spec_.version = root["cdiVersion"].text;
    spec_.kind = root["kind"].text;
    if (spec_.version.empty()) refuse(root, "it has no cdiVersion");
    if (split(spec_.kind, '/').size() != 2) refuse(root["kind"], "its kind is not of the form vendor.com/class");
    if (!root["devices"].is_list() || root["devices"].items.empty()) refuse(root, "it lists no devices");
    check_fields(root, "cdiVersion kind annotations devices containerEdits");
    needs("0.6.0", root["annotations"]);
    CdiDevice common;
    read_edits(root["containerEdits"], common);
    // Each device holds a copy of the common nodes, so both counts are bounded.
    if (common.nodes.size() + common.groups.size() > 256 || root["devices"].items.size() > 4096) {
      refuse(root, "it has more than 4096 devices, or 256 common nodes");
      return;
    }
    for (const Document& written : root["devices"].items) read_device(written, common);
  }

 private:
  void refuse(const Document& where, const std::string& cause) {
    if (spec_.malformed.empty()) spec_.malformed = where.line > 1 ? format("line {}: {}", where.line, cause) : cause;
  }

  void needs(const char* version, const std::string& feature) {
    if (Version(version) <= Version(spec_.needed_version)) return;
    spec_.needed_version = version;
    spec_.needed_for = feature;
  }

  void needs(const char* version, const Document& field) {
    if (!field.items.empty() || !field.text.empty()) needs(version, field.key);
  }

  // Engines refuse a file with a field that they do not know. A version newer than this code may have more.
  void check_fields(const Document& map, std::string_view known) {
    if (!map.is_map() && !map.is_null())
      refuse(map, format("{} is not a mapping", map.key.empty() ? "an entry" : map.key));
    if (!map.is_map() || Version(spec_.version) > Version("1.1.0")) return;
    const Strings names = words(lower(known));
    for (const Document& field : map.items) {
      if (!has(names, lower(field.key))) refuse(field, format("CDI has no field '{}'", field.key));
    }
  }

  void read_device(const Document& written, CdiDevice device) {
    check_fields(written, "name annotations containerEdits");
    device.name = written["name"].text;
    if (device.name.empty()) refuse(written, "a device has no name");
    if (std::isdigit(static_cast<unsigned char>(device.name[0])) != 0)
      needs("0.5.0", "a name that starts with a digit");
    needs("0.6.0", written["annotations"]);
    read_edits(written["containerEdits"], device);
    spec_.devices.push_back(std::move(device));
  }

  void read_edits(const Document& edits, CdiDevice& device) {
    check_fields(edits, "env deviceNodes netDevices hooks mounts intelRdt additionalGids");
    needs("0.7.0", edits["additionalGids"]);
    needs("0.7.0", edits["intelRdt"]);
    needs("1.1.0", edits["netDevices"]);
    for (const Document& gid : edits["additionalGids"].items) device.groups.push_back(cdi_number(gid).value_or(0));
    for (const Document& node : edits["deviceNodes"].items) device.nodes.push_back(read_node(node));
    for (const Document& hook : edits["hooks"].items) host_files_.push_back(hook["path"].text);
    for (const Document& mount : edits["mounts"].items) {
      needs("0.4.0", mount["type"]);
      host_files_.push_back(mount["hostPath"].text);
      spec_.registers_opencl = spec_.registers_opencl || mount["containerPath"].text.ends_with(".icd");
    }
  }

  std::string read_node(const Document& written) {
    check_fields(written, "path hostPath type major minor fileMode permissions uid gid");
    needs("0.5.0", written["hostPath"]);
    CdiNode node{.path = written[written["hostPath"].text.empty() ? "path" : "hostPath"].text,
                 .gid = cdi_number(written["gid"])};
    if (node.path.empty()) refuse(written, "a device node has no path");
    // The engine looks at the host's node at each start, unless it is given the major number.
    if (const uint32_t number = cdi_number(written["major"]).value_or(0); number != 0) {
      node.numbers = format("{}:{}", number, cdi_number(written["minor"]).value_or(0));
    }
    if (seen_.insert(node.path + ' ' + node.numbers).second) spec_.nodes.push_back(node);
    return node.path;
  }

  CdiSpec& spec_;
  Strings& host_files_;
  std::set<std::string> seen_;
};

void compare_with_host(CdiSpec& spec, const Strings& host_files) {
  struct stat status{};
  for (CdiNode& node : spec.nodes) {
    if (::stat(node.path.c_str(), &status) != 0) {
      node.present = errno != ENOENT;
      continue;
    }
    node.present = true;
    node.host_numbers = format("{}:{}", major(status.st_rdev), minor(status.st_rdev));
    node.host_gid = status.st_gid;
  }
  for (const std::string& path : std::set(host_files.begin(), host_files.end())) {
    if (path.starts_with('/') && ::stat(path.c_str(), &status) != 0 && errno == ENOENT)
      spec.missing_files.push_back(path);
  }
}

Strings cdi_files(const std::vector<Engine>& engines) {
  Strings folders{"/etc/cdi", "/var/run/cdi"};
  for (const Engine& engine : engines) append(folders, engine.cdi_folders);
  Strings seen;
  Strings files;
  for (const std::string& folder : folders) {
    const std::string real = real_path(folder);
    if (real.empty() || has(seen, real)) continue;
    seen.push_back(real);
    for (const std::string& path : glob_paths(glob_escape(folder) + "/*")) {
      if (files.size() < kCdiFileLimit && (path.ends_with(".json") || path.ends_with(".yaml"))) files.push_back(path);
    }
  }
  return files;
}

}  // namespace

CdiSpec parse_cdi_spec(const std::string& file, std::string_view text, Strings& host_files) {
  CdiSpec spec{.file = file};
  // Engines read both kinds of file as YAML, whatever the name says. JSON's reader is the faster, and the clearer.
  const bool looks_like_json = trim(text.substr(0, 64)).starts_with('{');
  auto root = looks_like_json ? read_json_document(text) : read_yaml_document(text);
  if (!root && looks_like_json) {
    if (auto lenient = read_yaml_document(text)) root = std::move(lenient);
  }
  if (root) {
    CdiReader(spec, host_files).read(*root);
  } else {
    spec.malformed = root.error().message;
  }
  return spec;
}

void read_cdi_specs(Snapshot& out) {
  for (const std::string& file : cdi_files(out.containers.engines)) {
    const auto text = read_regular_file(file, kDocumentSizeLimit);
    if (!text) {
      note_unread(out, file, text.error(), {"sudo", "gpuready", "doctor"});
      continue;
    }
    Strings host_files;
    CdiSpec spec = parse_cdi_spec(file, *text, host_files);
    compare_with_host(spec, host_files);
    out.containers.cdi_specs.push_back(std::move(spec));
  }
}

}  // namespace gpuready
