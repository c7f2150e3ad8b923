#pragma once

#include "daemon/examination.hpp"

namespace gpuready {

// A feature file for Node Feature Discovery: name=value lines, with values that Kubernetes takes as labels.
std::string feature_labels(const Snapshot& machine, const Health& health);

// Keeps that file current, and writes it only when it changes or is about to expire.
class LabelFile {
 public:
  explicit LabelFile(std::string path) : path_(std::move(path)) {}
  void update(const Examination& examination);

 private:
  std::string path_;
  std::string written_;
  int64_t expires_ = 0;
  bool failing_ = false;
};

}  // namespace gpuready
