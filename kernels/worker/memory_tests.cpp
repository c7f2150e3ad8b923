#include <array>
#include <cmath>
#include <cstring>
#include <mutex>

#include "base/format.hpp"
#include "kernels/worker/tests.hpp"

namespace gpuready {
namespace {

constexpr size_t kMebibyte = size_t{1} << 20;
constexpr size_t kLargestBlock = 1024 * kMebibyte;

size_t memory_budget(FullDevice& device, const Trial& trial) {
  return std::min(device.spare_memory(), trial.shares_host_memory ? 256 * kMebibyte : SIZE_MAX);
}

struct Block {
  Handle buffer;
  uint32_t words;
};

class MemoryTest {
 public:
  MemoryTest(FullDevice& device, Trial& trial) : device_(device), trial_(trial) {}

  // Blocks double in size for as long as there is time and room, so a slow device is tested less, not for longer.
  size_t take_blocks() {
    constexpr double kSecondsToFill = 1;
    trial_.begin(Stage::Build);
    write_ = device_.build("deep", "write_pattern");
    check_ = device_.build("deep", "check_pattern");
    trial_.begin(Stage::Allocate);
    state_ = device_.allocate(sizeof(State));
    const size_t budget = memory_budget(device_, trial_);
    size_t taken = 0;
    const Stopwatch watch;
    for (size_t bytes = kMebibyte; taken + bytes <= budget && watch.seconds() < kSecondsToFill;) {
      if (!add_block(bytes)) break;
      taken += bytes;
      if (2 * bytes <= std::min(kLargestBlock, budget / 16)) bytes *= 2;
    }
    if (blocks_.empty()) throw Failure(SmokeCause::OutOfMemory, "not one MiB of the device's memory is free");
    return taken;
  }

  // All blocks are written before any is read, so that no cache answers, and blocks that alias each other show.
  void write_and_check(uint32_t inversion) {
    for (size_t i = 0; i < blocks_.size(); ++i) run(write_, i, inversion);
    for (size_t i = 0; i < blocks_.size(); ++i) {
      const State state = run(check_, i, inversion);
      trial_.begin(Stage::Verify);
      if (state.checked != blocks_[i].words) throw Failure(SmokeCause::WrongResult, "the checking kernel did not run");
      if (state.wrong == 0) continue;
      throw Failure(SmokeCause::WrongResult, format("word {} of block {} did not keep its value", state.wrong - 1, i));
    }
  }

 private:
  struct State {
    uint32_t seed, wrong, checked;
  };

  // Some drivers find the memory only at first use. Running out is the end of the filling, not a fault.
  bool add_block(size_t bytes) {
    const size_t before = blocks_.size();
    try {
      blocks_.push_back({device_.allocate(bytes), static_cast<uint32_t>(bytes / sizeof(uint32_t))});
      run(write_, before, 0);
      return true;
    } catch (const Failure& failure) {
      if (failure.cause != SmokeCause::OutOfMemory) throw;
      blocks_.resize(before);
      return false;
    }
  }

  State run(Handle kernel, size_t index, uint32_t inversion) {
    const Block& block = blocks_[index];
    State state{.seed = static_cast<uint32_t>((index + 1) * 0x9e3779b1U) ^ inversion};
    trial_.begin(Stage::Launch);
    device_.upload(state_, &state, sizeof state);
    const bool writing = kernel == write_;
    device_.launch(kernel, writing ? block.buffer : state_, writing ? state_ : block.buffer, block.words);
    trial_.begin(Stage::Synchronize);
    device_.synchronize();
    device_.download(&state, state_, sizeof state);
    return state;
  }

  FullDevice& device_;
  Trial& trial_;
  Handle write_ = nullptr;
  Handle check_ = nullptr;
  Handle state_ = nullptr;
  std::vector<Block> blocks_;
};

double seconds_each(Device& device, size_t repeats, const std::function<void()>& work) {
  const Stopwatch watch;
  for (size_t i = 0; i < repeats; ++i) work();
  device.synchronize();
  return watch.seconds() / static_cast<double>(repeats);
}

// The best of a few rounds: a sleeping GPU needs the first to raise its clocks and its link.
double gigabytes_a_second(Device& device, Trial& trial, size_t bytes, const std::function<void()>& work) {
  constexpr int kRounds = 3;
  constexpr double kSecondsARound = 0.05;
  double best = seconds_each(device, 1, work);
  for (int round = 0; round < kRounds; ++round) {
    trial.begin(Stage::Synchronize);
    const auto repeats = static_cast<size_t>(std::clamp(kSecondsARound / best, 1.0, 1000.0));
    best = std::min(best, seconds_each(device, repeats, work));
  }
  return std::round(static_cast<double>(bytes) / best / 1e6) / 1e3;
}

}  // namespace

void test_memory(Device& device, Trial& trial) {
  MemoryTest test(dynamic_cast<FullDevice&>(device), trial);
  const size_t mebibytes = test.take_blocks() / kMebibyte;
  for (const uint32_t inversion : {~0U, 0U}) test.write_and_check(inversion);
  trial.row.measured["tested_mib"] = static_cast<double>(mebibytes);
  trial.row.detail = format("{} MiB written and read back twice", mebibytes);
}

void test_bandwidth(Device& any_device, Trial& trial) {
  static std::mutex one_at_a_time;  // GPUs behind one PCIe switch would slow each other's uploads.
  const std::scoped_lock lock(one_at_a_time);
  auto& device = dynamic_cast<FullDevice&>(any_device);
  trial.begin(Stage::Build);
  Handle kernel = device.build("deep", "square_quads");

  // As large as a quick pass allows: small buffers measure the cache, and the launch.
  constexpr double kQuickPass = 0.01;
  const size_t largest = std::min(kLargestBlock, memory_budget(device, trial) / 4);
  size_t bytes = kMebibyte / 4;
  Handle in = nullptr;
  Handle out = nullptr;
  const auto square = [&] { device.launch(kernel, out, in, static_cast<uint32_t>(bytes / (4 * sizeof(float)))); };
  do {
    bytes *= 4;
    trial.begin(Stage::Allocate);
    in = device.allocate(bytes);
    out = device.allocate(bytes);
    trial.begin(Stage::Synchronize);
    seconds_each(device, 1, square);
  } while (4 * bytes <= largest && seconds_each(device, 1, square) < kQuickPass);

  trial.begin(Stage::Upload);
  const size_t sent = std::min(bytes, 64 * kMebibyte);
  const Floats inputs = ramp(sent / sizeof(float), 1);
  void* pinned = std::memcpy(device.allocate_pinned(sent), inputs.data(), sent);
  auto& measured = trial.row.measured;
  measured["upload_gb_s"] = gigabytes_a_second(device, trial, sent, [&] { device.upload(in, pinned, sent); });
  // Both figures count the bytes read and the bytes written.
  measured["copy_gb_s"] = gigabytes_a_second(device, trial, 2 * bytes, [&] { device.copy(out, in, bytes); });
  measured["kernel_gb_s"] = gigabytes_a_second(device, trial, 2 * bytes, square);
  measured["buffer_mib"] = static_cast<double>(bytes) / kMebibyte;
  expect_squares(await_result(device, trial, out, inputs.size()), inputs);
  trial.row.detail = format("kernel {:.4g} GB/s, copy {:.4g} GB/s, upload {:.3g} GB/s", measured["kernel_gb_s"],
                            measured["copy_gb_s"], measured["upload_gb_s"]);
}

}  // namespace gpuready
