#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include "base/child.hpp"
#include "base/files.hpp"
#include "probe/section.hpp"
#include "probe/sections/health/log_reader.hpp"

namespace gpuready {
namespace {

constexpr const char* kLogDevice = "/dev/kmsg";
// Twice the largest buffer that a kernel can be built with. Past it, messages come faster than they are read.
constexpr size_t kLogSizeLimit = size_t{64} << 20;

Result<KernelLog> read_log_device(const std::vector<Gpu>& gpus) {
  const FileDescriptor device(::open(kLogDevice, O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  if (!device) return system_error(kLogDevice, errno);
  LogReader reader(gpus);
  std::array<char, 2 * kLogLineLimit> buffer{};
  for (size_t total = 0; total < kLogSizeLimit;) {
    const ssize_t count = ::read(device.get(), buffer.data(), buffer.size());
    // EPIPE says that records were overwritten; the next read gives the oldest that is left.
    if (count < 0 && (errno == EPIPE || errno == EINTR)) continue;
    if (count == 0 || (count < 0 && errno == EAGAIN)) return reader.finish();
    if (count < 0) return system_error(kLogDevice, errno);
    reader.feed({buffer.data(), static_cast<size_t>(count)});
    total += static_cast<size_t>(count);
  }
  return Error{"/dev/kmsg: longer than the limit of 64 MiB", EFBIG};
}

// Most distributions keep /dev/kmsg from users, yet let their administrators read the journal.
std::optional<KernelLog> read_journal(const ProbeInput& in) {
  const bool driver_missing = std::ranges::any_of(
      in.known.gpus, [](const Gpu& gpu) { return gpu.driver.empty() || (gpu.driver == "amdgpu" && !gpu.kfd_node); });
  if (in.known.in_container() || in.known.gpus.empty() ||
      (in.request.quick && !in.request.all_health && !driver_missing))
    return std::nullopt;
  const ChildResult journal =
      run_child({.argv = words("journalctl --dmesg --boot --quiet --no-pager --no-hostname --output=short-monotonic"),
                 .timeout = std::min(in.time_left() / 2, std::chrono::milliseconds(2000))});
  if (!journal.succeeded() || !contains(journal.out, " kernel: ")) return std::nullopt;
  LogReader reader(in.known.gpus);
  // journalctl indents the further lines of one message.
  reader.feed(replace_all(journal.out, "\n ", " "));
  return reader.finish();
}

void read_kernel_log(const ProbeInput& in, Snapshot& out) {
  auto log = read_log_device(in.known.gpus);
  if (log) {
    out.kernel_log = std::move(*log);
  } else if (auto journal = read_journal(in)) {
    out.kernel_log = std::move(*journal);
  } else if (log.error().absent()) {
    out.unchecked.push_back({kLogDevice,
                             Reason::Absent,
                             "/dev/kmsg is not here, so the driver's messages were not read",
                             {"sudo", "dmesg"}});
  } else {
    note_unread(out, kLogDevice, log.error(), {"sudo", "gpuready", "doctor"});
  }
}

const Section kKernelLogSection("kernel_log", {"kernel_log"}, read_kernel_log);

}  // namespace
}  // namespace gpuready
