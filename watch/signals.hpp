#pragma once

// Keeps `watch` out of the way: whoever signals it, or waits for it, deals with the command.

#include <csignal>

#include "base/result.hpp"
#include "base/text.hpp"

namespace gpuready {

// From here on, every signal waits for pass_on_signal. Returns the mask that the caller had.
sigset_t hold_signals();

// The command keeps the caller's streams, terminal, process group and signal mask, and does not outlive this process.
Result<int> start_command(Strings command, Strings environment, const sigset_t& mask);

// Waits for one signal at most, and passes it on unless the command has had it too.
void pass_on_signal(int command, const timespec& limit);

// Stops as the command has stopped, and returns when either is continued.
void stop_with(int command, int signal);

// Ends this process by the signal that ended the command, with no core dump of its own.
void die_by(int signal);

}  // namespace gpuready
