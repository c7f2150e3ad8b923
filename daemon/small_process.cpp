#include "daemon/small_process.hpp"

#include <link.h>
#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include <span>

namespace gpuready {

void keep_heap_small() {
  ::mallopt(M_ARENA_MAX, 1);
  // By default this grows with each large block that is freed, and a report's text then leaves holes in the heap.
  ::mallopt(M_MMAP_THRESHOLD, 32 << 10);
}

void release_startup_pages() {
  const auto release = [](dl_phdr_info* object, size_t /*size*/, void* /*data*/) {
    const auto page = static_cast<uintptr_t>(::getpagesize());
    for (const auto& segment : std::span(object->dlpi_phdr, object->dlpi_phnum)) {
      // Only whole pages that nothing has written to are the same when they come back.
      const uintptr_t start = (object->dlpi_addr + segment.p_vaddr + page - 1) / page * page;
      const uintptr_t end = (object->dlpi_addr + segment.p_vaddr + segment.p_filesz) / page * page;
      if (segment.p_type != PT_LOAD || (segment.p_flags & PF_W) != 0 || end <= start) continue;
      ::madvise(reinterpret_cast<void*>(start), end - start, MADV_DONTNEED);  // NOLINT(performance-no-int-to-ptr)
    }
    return 0;
  };
  ::dl_iterate_phdr(release, nullptr);
}

}  // namespace gpuready
