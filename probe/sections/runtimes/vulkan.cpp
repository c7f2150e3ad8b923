#include "probe/sections/runtimes/vulkan.hpp"

#include <fnmatch.h>

#include <nlohmann/json.hpp>

#include "base/files.hpp"
#include "base/format.hpp"
#include "knowledge/icd_drivers.hpp"

namespace gpuready {
namespace {

constexpr size_t kMostManifests = 256;

Strings manifest_folders(const Finder& finder) {
  const std::string& home = finder.machine.subject.home.text;
  Strings bases;
  const auto add = [&](const char* name, const Strings& fallback) {
    const Strings given = finder.variable_list(name);
    append(bases, given.empty() ? fallback : given);
  };
  add("XDG_CONFIG_HOME", {home + "/.config"});
  add("XDG_CONFIG_DIRS", {"/etc/xdg"});
  append(bases, {"/run/opengl-driver/share", "/usr/local/etc", "/etc"});
  add("XDG_DATA_HOME", {home + "/.local/share"});
  add("XDG_DATA_DIRS", {"/usr/local/share", "/usr/share"});
  Strings folders;
  for (const std::string& base : bases) add_once(folders, replace_all(base + "/vulkan/icd.d", "//", "/"));
  return folders;
}

Strings manifests_in(const std::string& folder) {
  Strings files;
  for (const std::string& name : list_directory(folder).value_or({})) {
    if (name.ends_with(".json")) files.push_back(format("{}/{}", folder, name));
  }
  return files;
}

bool filter_matches(const std::string& filter, const std::string& manifest) {
  return std::ranges::any_of(split(lower(filter), ','), [name = lower(base_name(manifest))](const std::string& glob) {
    return glob == "~all~" || ::fnmatch(glob.c_str(), name.c_str(), 0) == 0;
  });
}

// A driver that is selected stays on, whatever is disabled.
std::string disabling_variable(const Finder& finder, const std::string& manifest) {
  const std::string selected = finder.variable("VK_LOADER_DRIVERS_SELECT");
  if (!selected.empty()) return filter_matches(selected, manifest) ? "" : "VK_LOADER_DRIVERS_SELECT";
  return filter_matches(finder.variable("VK_LOADER_DRIVERS_DISABLE"), manifest) ? "VK_LOADER_DRIVERS_DISABLE" : "";
}

bool manifest_is_foreign(const std::string& file, const VulkanManifest& manifest) {
  if (!manifest.bits.empty()) return manifest.bits != std::to_string(sizeof(void*) * 8);
  return sizeof(void*) == 8 && (file.ends_with("86.json") || file.ends_with("32.json") || file.ends_with("hf.json"));
}

void resolve_vulkan_library(Finder& finder, const VulkanManifest& manifest, VulkanDriver& driver) {
  const bool relative = contains(manifest.library, "/") && !manifest.library.starts_with('/');
  const std::string library = (relative ? parent_path(driver.manifest) + "/" : "") + manifest.library;
  const bool foreign = manifest_is_foreign(driver.manifest, manifest);
  if (!foreign || manifest.bits.empty()) driver.path = finder.search.find(library);
  if (!driver.path.empty()) return;
  driver.defect =
      foreign || finder.search.only_foreign(library) ? EntryDefect::OtherArchitecture : EntryDefect::NotFound;
  if (driver.defect == EntryDefect::NotFound && finder.has_gpu(driver.vendor)) {
    driver.elsewhere = finder.elsewhere(base_name(library));
  }
}

VulkanDriver read_vulkan_driver(Finder& finder, const std::string& file, const std::string& named_by) {
  VulkanDriver driver{.manifest = file, .named_by = named_by, .disabled_by = disabling_variable(finder, file)};
  const auto text = read_regular_file(file, size_t{64} << 10);
  auto manifest = text ? parse_vulkan_manifest(*text) : text.error();
  if (manifest && !file.ends_with(".json")) manifest = Error{"the loader reads only files that end in .json"};
  const IcdDriver known = vulkan_driver(manifest ? manifest->library : "", file);
  driver.kind = known.kind;
  driver.vendor = known.vendor;
  if (!manifest) {
    driver.defect = text ? EntryDefect::Malformed : EntryDefect::Unreadable;
    driver.detail = manifest.error().message;
    return driver;
  }
  driver.library = manifest->library;
  driver.api_version = manifest->api_version;
  resolve_vulkan_library(finder, *manifest, driver);
  if (driver.kind == IcdKind::Amdvlk || driver.kind == IcdKind::AmdgpuPro) {
    driver.hides_radv = exists(format("{}/../implicit_layer.d/{}", parent_path(file), base_name(file)));
  }
  return driver;
}

}  // namespace

Result<VulkanManifest> parse_vulkan_manifest(std::string_view text) {
  // The loader does not look beyond the object's end.
  const auto document = nlohmann::json::parse(text.substr(0, text.rfind('}') + 1), nullptr, false);
  if (document.is_discarded()) return Error{"it is not valid JSON"};
  const auto icd = document.find("ICD");
  const auto field = [&](const char* key) -> std::string {
    if (icd == document.end() || !icd->contains(key) || !icd->at(key).is_string()) return "";
    return icd->at(key).get<std::string>();
  };
  if (field("library_path").empty()) return Error{"it has no ICD.library_path"};
  if (!document.contains("file_format_version")) return Error{"it has no file_format_version"};
  return VulkanManifest{field("library_path"), field("api_version"), field("library_arch")};
}

std::vector<VulkanDriver> find_vulkan_drivers(Finder& finder) {
  std::vector<VulkanDriver> drivers;
  const auto add = [&](const Strings& files, const std::string& named_by) {
    for (const std::string& file : files) {
      if (drivers.size() == kMostManifests) return;
      if (std::ranges::find(drivers, file, &VulkanDriver::manifest) != drivers.end()) continue;
      VulkanDriver driver = read_vulkan_driver(finder, file, named_by);
      if (driver.defect != EntryDefect::OtherArchitecture || !named_by.empty()) drivers.push_back(std::move(driver));
    }
  };
  const auto add_named = [&](const std::string& name) {
    for (const std::string& item : finder.variable_list(name)) {
      add(is_directory(item) ? manifests_in(item) : Strings{item}, name);
    }
    return finder.machine.subject.variable(name).has_value();  // Set but empty, it leaves no driver at all.
  };
  if (add_named("VK_DRIVER_FILES") || add_named("VK_ICD_FILENAMES")) return drivers;
  add_named("VK_ADD_DRIVER_FILES");
  for (const std::string& folder : manifest_folders(finder)) add(manifests_in(folder), "");
  return drivers;
}

}  // namespace gpuready
