#pragma once

#include "watch/tracer/board.hpp"

namespace gpuready::trace {

// What is known of a driver's handles: a table of fixed size with no lock. A key has eight places to be in.
template <class Value, int BucketBits>
class HandleMap {
 public:
  Value* find(uint64_t key) {
    for (Entry& entry : bucket(key)) {
      if (key != 0 && entry.key.load(std::memory_order_relaxed) == key) return &entry.value;
    }
    return nullptr;
  }

  // Null if all its places are taken. The value is whatever the place last held.
  Value* insert(uint64_t key) {
    if (Value* known = find(key); known != nullptr || key == 0) return known;
    for (Entry& entry : bucket(key)) {
      uint64_t free = 0;
      if (entry.key == 0 && entry.key.compare_exchange_strong(free, key)) return &entry.value;
    }
    return nullptr;
  }

  // Another key is forgotten if need be.
  Value& replace(uint64_t key) {
    if (Value* placed = insert(key)) return *placed;
    Entry& victim = bucket(key)[(mixed(key) >> 8) % kWays];
    victim.key = key;
    return victim.value;
  }

  void erase(uint64_t key) {
    for (Entry& entry : bucket(key)) {
      if (entry.key == key) entry.key = 0;
    }
  }

 private:
  static constexpr int kWays = 8;
  struct Entry {
    std::atomic<uint64_t> key;
    Value value;
  };

  static uint64_t mixed(uint64_t key) {
    const uint64_t product = key * 0x9e3779b97f4a7c15;
    return (product ^ (product >> 32)) * 0x9e3779b97f4a7c15;
  }
  auto& bucket(uint64_t key) { return entries_[mixed(key) >> (64 - BucketBits)]; }

  Entry entries_[1 << BucketBits][kWays];
};

}  // namespace gpuready::trace
