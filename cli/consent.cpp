#include "cli/consent.hpp"

#include <poll.h>
#include <unistd.h>

#include "base/format.hpp"
#include "cli/command.hpp"

namespace gpuready {

bool ask_consent(std::string_view question) {
  constexpr int kPipeTimeLimitMs = 1000;
  constexpr size_t kLongestAnswer = 64;
  const bool terminal = ::isatty(STDIN_FILENO) != 0;
  print(format("{} [y/N] ", question));
  std::string answer;
  pollfd input{.fd = STDIN_FILENO, .events = POLLIN};
  char letter = 0;
  // A byte at a time, so that a later question finds its own line.
  while (answer.size() < kLongestAnswer && ::poll(&input, 1, terminal ? -1 : kPipeTimeLimitMs) > 0 &&
         ::read(STDIN_FILENO, &letter, 1) == 1 && letter != '\n') {
    answer += letter;
  }
  if (!terminal || letter != '\n') print("\n");
  return has(Strings{"y", "yes"}, lower(trim(answer)));
}

}  // namespace gpuready
