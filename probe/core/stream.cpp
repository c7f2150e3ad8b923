#include "probe/core/stream.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cstdlib>
#include <future>

#include "base/child.hpp"
#include "base/deadline.hpp"
#include "base/environment.hpp"
#include "base/files.hpp"
#include "base/format.hpp"
#include "base/parallel.hpp"
#include "model/json.hpp"
#include "probe/accounts.hpp"
#include "probe/core/gpus.hpp"
#include "probe/core/subject.hpp"
#include "probe/core/system.hpp"
#include "probe/protocol.hpp"
#include "probe/section.hpp"
#include "probe/sections/programs/naming.hpp"

namespace gpuready {
namespace {

[[noreturn]] void refuse_request(const Error& error) {
  send_message(format("{}{}", probe_protocol::kRefused, printable(error.message)));
  ::_exit(0);
}

void send_facts(const std::string& section, const Snapshot& facts, const Strings& members) {
  send_message(format("{}{} {}", probe_protocol::kFacts, section, members_to_json(facts, members)));
}

struct Identity {
  Result<Subject> subject;
  std::map<std::string, uint32_t> device_groups;
};

Identity read_identity(const ProbeRequest& request) {
  Identity identity{read_subject(request)};
  for (const char* name : {"render", "video"}) {
    if (const auto gid = find_group(name)) identity.device_groups[name] = *gid;
  }
  return identity;
}

// A preloaded library, such as Mesa's shim, may set itself up in the first call on a file and take no lock for it.
void set_up_preloads() { const FileDescriptor first(::open("/", O_PATH | O_CLOEXEC)); }

// A dead mount on PATH would hold every search for a program.
std::string live_folders(const std::string& search_path, ProbeInput& in) {
  const Strings folders = split(search_path, ':');
  const auto limit = std::min<std::chrono::milliseconds>(in.time_left() / 4, std::chrono::seconds(2));
  const auto ended = for_each_within(limit, folders.size(), folders.size(),
                                     [folders](size_t index) { exists(folders[index] + "/gpuready"); });
  Strings live;
  for (size_t index = 0; index < folders.size(); ++index) {
    const std::string& folder = folders[index];
    if (ended[index]) live.push_back(folder);
    if (!ended[index])
      note_unread(in.known, folder, {format("{}, on PATH, did not answer in time", folder), ETIMEDOUT});
  }
  return join(live, ":");
}

// Shortly before the parent gives up on a section, it is told which files hold that section.
void name_stuck_files(std::chrono::steady_clock::time_point deadline) {
  std::this_thread::sleep_until(deadline);
  for (const std::string& path : overdue_paths(time_limit() / 4)) {
    send_message(format("{}{}", probe_protocol::kStuck, printable(path)));
  }
}

// A directory service can hang as a driver can. Each gets half of the time, which leaves the rest for the sections.
void read_core(ProbeInput& in) {
  const auto halfway = std::chrono::steady_clock::now() + in.time_left() / 2;
  const auto ask_accounts =
      std::make_shared<std::packaged_task<Identity()>>([&in] { return read_identity(in.request); });
  std::future<Identity> identity = ask_accounts->get_future();
  if (!start_detached([ask_accounts] { (*ask_accounts)(); })) (*ask_accounts)();

  in.known.system = read_system();
  // In a container, the host's list stands in: /sys may be absent there, or show GPUs only in part.
  const std::string from_host = lookup(in.request.settings, "host");
  if (from_host.empty() || !merge_members(from_host, in.known)) read_gpus(in.known, in.time_left() / 2);

  if (identity.wait_until(halfway) == std::future_status::ready) {
    const Identity found = identity.get();
    if (!found.subject) refuse_request(found.subject.error());
    in.known.subject = *found.subject;
    in.known.system.device_groups = found.device_groups;
    if (const auto path = in.known.subject.variable("PATH"); path && path != variable("PATH")) {
      in.known.subject.environment["PATH"] = live_folders(*path, in);
    }
    return;
  }
  const Error stuck{"the user database did not answer in time", ETIMEDOUT};
  if (!in.request.for_user.empty() || !in.request.for_service.empty()) refuse_request(stuck);
  in.known.subject = this_process();
  note_unread(in.known, "accounts", stuck, {"id"});
}

void run_section(const Section& section, const ProbeInput& in) {
  Snapshot out;
  read_section(section, in, out);
  send_facts(section.name, out, section.members);
}

void send_named_programs(const ProbeInput& in) {
  auto named = find_named_programs(in);
  if (!named) refuse_request(named.error());
  send_facts(probe_protocol::kCoreSection, {.programs = std::move(*named)}, {"programs"});
}

void send_sections(const ProbeInput& in) {
  std::vector<const Section*> chosen;
  Strings names;
  for (const Section* section : all_sections()) {
    if (!in.request.sections.empty() && !has(in.request.sections, section->name)) continue;
    chosen.push_back(section);
    names.push_back(section->name);
  }
  send_message(format("{}{}", probe_protocol::kBegin, join(names, " ")));
  for_each_parallel(chosen.size(), chosen.size(), [&](size_t index) { run_section(*chosen[index], in); });
}

}  // namespace

void stream_facts() {
  set_up_preloads();
  const auto request = request_from_json(read_all(STDIN_FILENO, "the request").value_or(""));
  if (!request) refuse_request(request.error());
  if (!request->root.empty() && (::chroot(request->root.c_str()) != 0 || ::chdir("/") != 0)) {
    refuse_request(system_error(request->root, errno));
  }
  ProbeInput in{.request = *request, .deadline = std::chrono::steady_clock::now() + request->timeout()};
  set_time_limit(request->timeout());
  if (const auto path = variable("PATH")) ::setenv("PATH", live_folders(*path, in).c_str(), 1);
  start_detached([deadline = in.deadline] { name_stuck_files(deadline); });
  read_core(in);
  send_facts(probe_protocol::kCoreSection, in.known, {"system", "subject", "gpus", "kfd"});
  (request->thing.empty() && !request->pid ? send_sections : send_named_programs)(in);
  send_message(probe_protocol::kDone);
  ::_exit(0);  // Threads that are stuck in a driver still use `in`.
}

}  // namespace gpuready
