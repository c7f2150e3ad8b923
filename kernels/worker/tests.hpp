#pragma once

#include <span>

#include "kernels/worker/trial.hpp"

namespace gpuready {

using Floats = std::vector<float>;

// A test throws a Failure unless it passes. The tests of --deep get a FullDevice.
void test_vector_square(Device& device, Trial& trial);
void test_queues(Device& device, Trial& trial);
void test_convolution(Device& device, Trial& trial);
void test_memory(Device& device, Trial& trial);
void test_bandwidth(Device& device, Trial& trial);
void test_sampler(Device& device, Trial& trial);
void test_fp16(Device& device, Trial& trial);
void test_images(Device& device, Trial& trial);
void test_miopen(Device& device, Trial& trial);
void test_rocblas(Device& device, Trial& trial);

struct Member {
  Device* device;
  Trial* trial;
};
using Members = std::vector<Member>;
void test_peer_copy(const Members& members);
void test_all_reduce(const Members& members);

// first, first + 1, first + 2...
Floats ramp(size_t count, float first);
Handle buffer_of(Device& device, std::span<const float> values);
// No test's answer. Memory that was not written could still hold the right one from an earlier run.
inline constexpr float kUnwritten = -1;
Handle unwritten_buffer(Device& device, size_t count);
// The synchronize, download and verify stages; `count` floats come back for the last.
Floats await_result(Device& device, Trial& trial, Handle buffer, size_t count);
void expect_squares(std::span<const float> found, std::span<const float> inputs);
void expect_values(std::span<const float> found, std::span<const float> expected, float tolerance = 0);

// A 5x5 image of 0 to 24 under a 2x2 filter of 0 to 3, padded by 1, as MIOpen 2.0.1 computed it.
inline constexpr float kConvolved[] = {0,  3,  8,  13,  18,  8,  15, 29,  35,  41,  47,  18, 35, 59, 65, 71, 77, 28,
                                       55, 89, 95, 101, 107, 38, 75, 119, 125, 131, 137, 48, 20, 21, 22, 23, 24, 0};
// Checks the answer, and keeps it in the row as a table.
void expect_convolved(const Floats& found, Trial& trial);

}  // namespace gpuready
