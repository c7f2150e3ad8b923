#include "watch/tracer/handles.hpp"

#include <cstring>

#include "watch/tracer/handle_map.hpp"

namespace gpuready::trace {
namespace {

struct KernelName {
  Relaxed<Text> shared;
  Relaxed<const char*> lasting;  // A framework registers a great many, so these are shared only once launched.
};

struct Allocation {
  Relaxed<uint64_t> bytes;
  Relaxed<int32_t> references;
};

HandleMap<KernelName, 16> kernel_names;
HandleMap<Relaxed<Text>, 13> shared_names;  // By hash, for programs that make the same kernel again and again.
HandleMap<EventOrigin, 11> event_origins;
HandleMap<Allocation, 15> allocations;

}  // namespace

Text share_name(const char* name) {
  if (name == nullptr) return 0;
  const uint64_t hash = std::hash<std::string_view>{}({name, ::strnlen(name, kLongestName)});
  Relaxed<Text>& known = shared_names.replace(hash);
  Text text = known;
  if (text == 0 || std::strncmp(board()->texts + text, name, kLongestName) != 0) known = text = share_text(name);
  return text;
}

void name_kernel(Word kernel, Text shared, const char* lasting) {
  KernelName& name = kernel_names.replace(kernel);
  name.shared = shared;
  name.lasting = lasting;
}

Text name_of_kernel(Word kernel) {
  KernelName* name = kernel_names.find(kernel);
  if (name == nullptr) return 0;
  if (name->shared == 0) name->shared = share_name(name->lasting);
  return name->shared;
}

// With too many queues, one takes another's place.
QueueSlot& queue_slot(QueueKey key) {
  auto& queues = own_process().queues;
  for (QueueSlot& slot : queues) {
    QueueKey held = slot.key.load(std::memory_order_relaxed);
    if (held == key || (held == 0 && (slot.key.compare_exchange_strong(held, key) || held == key))) return slot;
  }
  QueueSlot& victim = queues[(key * 0x9e3779b97f4a7c15 >> 32) % kMostQueues];
  victim.key = key;
  victim.launches = 0;
  victim.kernel = 0;
  return victim;
}

void note_launch(QueueKey queue, Text kernel) {
  QueueSlot& slot = queue_slot(queue);
  slot.kernel = kernel;
  slot.launches = slot.launches + 1;
  own_process().kernel = kernel;
  own_process().kernel_queue = queue;
}

void note_event(Word event, QueueKey queue) {
  if (event == 0) return;
  EventOrigin& origin = event_origins.replace(event);
  origin.queue = queue;
  origin.kernel = queue == 0 ? Text{0} : Text{queue_slot(queue).kernel};
}

const EventOrigin* origin_of_event(Word event) { return event_origins.find(event); }

void note_allocation(Word memory, uint64_t bytes) {
  // A context that is destroyed frees its memory unseen, and the address then comes again.
  const Allocation* stale = allocations.find(memory);
  const uint64_t stale_bytes = stale == nullptr ? 0 : uint64_t{stale->bytes};
  Allocation* allocation = allocations.insert(memory);
  if (allocation == nullptr) return;
  allocation->bytes = bytes;
  allocation->references = 1;
  own_process().bytes.add(bytes - stale_bytes);
  if (stale == nullptr) own_process().allocations.add(1);
}

void add_reference(Word memory, int32_t change) {
  Allocation* allocation = allocations.find(memory);
  if (allocation == nullptr || allocation->references.add(change) + change > 0) return;
  own_process().bytes.add(0 - allocation->bytes);
  own_process().allocations.add(UINT64_MAX);
  allocations.erase(memory);
}

}  // namespace gpuready::trace
