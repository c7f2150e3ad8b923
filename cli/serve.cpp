#include <sys/mman.h>
#include <unistd.h>

#include "base/environment.hpp"
#include "base/files.hpp"
#include "cli/service_flags.hpp"
#include "daemon/call.hpp"
#include "daemon/messages.hpp"

namespace gpuready {
namespace {

// The settings go through standard input, where neither `ps` nor a worker's environment shows the token.
Error become_service(const ServiceSettings& settings) {
  const auto helper = helper_path(kServiceHelper);
  if (!helper) return helper.error();
  const int input = ::memfd_create("settings", 0);
  if (input < 0 || !write_all(input, to_message(settings)) || ::lseek(input, 0, SEEK_SET) != 0 ||
      ::dup2(input, STDIN_FILENO) < 0) {
    return system_error("memfd_create", errno);
  }
  if (input != STDIN_FILENO) ::close(input);
  ::unsetenv("GPUREADY_TOKEN");
  ::execl(helper->c_str(), helper->c_str(), nullptr);
  return system_error(*helper, errno);
}

class Serve : public Command {
 public:
  Options options() override { return flags_.options(); }

  int run() override {
    auto settings = flags_.resolve();
    if (!settings) return refuse(settings.error());
    if (settings->tls_cert.empty() != settings->tls_key.empty()) return refuse({"give both --tls-cert and --tls-key"});
    if (const Status added = flags_.add_token(*settings); !added) return refuse(added.error());
    for (const std::string& slip : flags_.misspelt_variables()) note(slip);
    return refuse(become_service(*settings));
  }

 private:
  ServiceFlags flags_;
};

const CommandEntry kServe("serve", "Watch the GPUs, and serve their health, metrics and a status page.",
                          make_command<Serve>);

}  // namespace
}  // namespace gpuready
