#pragma once

// The service runs on every node for months, beside jobs that want all of the memory.

namespace gpuready {

// Before any thread starts.
void keep_heap_small();

// Unmaps the code and tables of this program and its libraries, most of which only the start needed. What is still in
// use comes back from the page cache.
void release_startup_pages();

}  // namespace gpuready
