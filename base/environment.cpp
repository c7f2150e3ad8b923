#include "base/environment.hpp"

#include <sys/auxv.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <ctime>

#include "base/files.hpp"
#include "base/format.hpp"
#include "base/trust.hpp"

namespace gpuready {
namespace {

void add_entry(StringMap& environment, std::string_view entry) {
  const size_t equals = entry.find('=');
  if (equals != std::string_view::npos) environment.emplace(entry.substr(0, equals), entry.substr(equals + 1));
}

Strings places_of_program(const std::string& name) {
  if (contains(name, "/")) return {name};
  Strings paths;
  for (const std::string& folder : split(variable("PATH").value_or("/usr/bin:/bin") + ":/usr/sbin:/sbin", ':')) {
    if (!folder.empty()) paths.push_back(format("{}/{}", folder, name));
  }
  return paths;
}

bool is_program(const std::string& path) {
  return exists(path) && ::access(path.c_str(), X_OK) == 0 && !is_directory(path);
}

}  // namespace

std::optional<std::string> variable(const char* name) {
  const char* value = std::getenv(name);
  if (value == nullptr) return std::nullopt;
  return value;
}

StringMap current_environment() {
  StringMap environment;
  for (char** entry = environ; *entry != nullptr; ++entry) add_entry(environment, *entry);
  return environment;
}

StringMap parse_environment(std::string_view block) {
  StringMap environment;
  for (const std::string& entry : split(block, '\0')) add_entry(environment, entry);
  return environment;
}

Strings environment_entries(const StringMap& environment) {
  Strings entries;
  for (const auto& [name, value] : environment) entries.push_back(format("{}={}", name, value));
  return entries;
}

std::vector<char*> c_strings(Strings& texts) {
  std::vector<char*> pointers;
  for (std::string& text : texts) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

std::optional<std::string> find_program(const std::string& name) {
  for (const std::string& path : places_of_program(name)) {
    if (path == name || is_program(path)) return path;
  }
  return std::nullopt;
}

Result<std::string> find_program_to_run(const std::string& name) {
  Error failure = system_error(name, ENOENT);
  for (const std::string& path : places_of_program(name)) {
    if (path != name && !is_program(path)) continue;
    const Status safe = must_guard_root() ? require_root_only(path) : Done{};
    if (safe) return path;
    failure = {format("root does not run {}: {}", path, safe.error().message), EPERM};
  }
  return failure;
}

std::string own_executable() {
  if (const auto link = read_link("/proc/self/exe")) return *link;
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel gives the address of the path as a number.
  const auto* started_as = reinterpret_cast<const char*>(::getauxval(AT_EXECFN));
  return started_as == nullptr ? "" : real_path(started_as);
}

Strings helper_folders() {
  const std::string program = own_executable();
  if (program.empty()) return {};
  const std::string own = parent_path(program);
  return {own, (parent_path(own) == "/" ? "" : parent_path(own)) + "/libexec/gpuready"};
}

Result<std::string> helper_path(const std::string& name) {
  const Strings folders = helper_folders();
  for (const std::string& folder : folders) {
    const std::string path = format("{}/{}", folder, name);
    if (exists(path)) return find_program_to_run(path);
  }
  return Error{format("the helper {} is in neither {}; reinstall gpuready", name, join(folders, " nor ")), ENOENT};
}

std::string utc_timestamp(int64_t seconds_since_epoch) {
  const auto moment = static_cast<time_t>(seconds_since_epoch);
  tm parts{};
  ::gmtime_r(&moment, &parts);
  char text[32];
  return {text, std::strftime(text, sizeof text, "%FT%TZ", &parts)};
}

std::string utc_now() { return utc_timestamp(std::time(nullptr)); }

std::string boot_id() { return read_attribute("/proc/sys/kernel/random/boot_id").value_or(""); }

uint64_t microseconds_since_boot() {
  timespec now{};
  ::clock_gettime(CLOCK_BOOTTIME, &now);
  return static_cast<uint64_t>(now.tv_sec) * 1'000'000 + static_cast<uint64_t>(now.tv_nsec) / 1000;
}

}  // namespace gpuready
