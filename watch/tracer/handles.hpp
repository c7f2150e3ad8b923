#pragma once

// What the tracer remembers of a process's kernels, queues, events and memory.

#include "watch/tracer/tracer.hpp"

namespace gpuready::trace {

// Equal names are put on the board once.
Text share_name(const char* name);
void name_kernel(Word kernel, Text shared, const char* lasting = nullptr);
Text name_of_kernel(Word kernel);

QueueSlot& queue_slot(QueueKey key);
void note_launch(QueueKey queue, Text kernel);

struct EventOrigin {
  Relaxed<QueueKey> queue;
  Relaxed<Text> kernel;
};

// The event comes once the queue's work so far is done.
void note_event(Word event, QueueKey queue);
const EventOrigin* origin_of_event(Word event);

void note_allocation(Word memory, uint64_t bytes);
// The memory counts as freed with its last reference.
void add_reference(Word memory, int32_t change);

}  // namespace gpuready::trace
