// Stands between a program and the GPU's functions, whether it links them or asks dlsym for them.

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <climits>
#include <cstring>
#include <utility>

#include "watch/tracer/tracer.hpp"

#define GPUREADY_PARAMETERS \
  Word a, Word b, Word c, Word d, Word e, Word f, Word g, Word h, Word i, Word j, Word k, Word l, Word m, Word n
#define GPUREADY_ARGUMENTS {a, b, c, d, e, f, g, h, i, j, k, l, m, n}

namespace gpuready::trace {
namespace {

constexpr uint32_t kMostWrappers = 512;
constexpr uint32_t kMostBindings = 4096;

using Dlsym = void*(void* handle, const char* symbol);

Dlsym* system_dlsym() {
  static std::atomic<void*> found;
  for (const char* version : {"GLIBC_2.34", "GLIBC_2.2.5", "GLIBC_2.17"}) {
    if (found == nullptr) found = ::dlvsym(RTLD_NEXT, "dlsym", version);
  }
  return reinterpret_cast<Dlsym*>(found.load());
}

bool is_own(void* function) {
  const auto* own = module_at(reinterpret_cast<Word>(&is_own)).path;
  return module_at(reinterpret_cast<Word>(function)).path == own;
}

// In a loaded file or what it needs. The handle is kept, since the address is.
void* find_from(const char* path, const char* symbol) {
  void* handle = path == nullptr || *path == 0 ? nullptr : ::dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
  if (handle == nullptr) return nullptr;
  void* function = system_dlsym()(handle, symbol);
  if (function != nullptr && !is_own(function)) return function;
  ::dlclose(handle);
  return nullptr;
}

// What the caller would have been bound to. A library that Python loads sees its own needs, which others do not.
void* find_for(const Module& caller, const char* symbol) {
  void* function = system_dlsym()(RTLD_NEXT, symbol);
  return function != nullptr ? function : find_from(caller.path, symbol);
}

// For a tail call, whose return address is not its caller's. dlopen must not be called while the list is walked.
void* find_anywhere(const char* symbol) {
  struct Nth {
    int skip;
    char path[PATH_MAX];
  };
  const auto copy_path = [](dl_phdr_info* file, size_t /*size*/, void* wanted) {
    Nth& nth = *static_cast<Nth*>(wanted);
    if (nth.skip-- > 0) return 0;
    std::strncpy(nth.path, file->dlpi_name, sizeof nth.path - 1);
    return 1;
  };
  for (int index = 0;; ++index) {
    Nth nth{index, ""};
    if (::dl_iterate_phdr(copy_path, &nth) == 0) return nullptr;
    if (void* function = find_from(nth.path, symbol)) return function;
  }
}

// The function that one exported symbol stands for, for callers in one range. A process can hold two runtimes.
struct Binding {
  Word begin;
  Word end;
  void* function;
  const Binding* next;
};

struct Export {
  const char* symbol;
  uint32_t call;
  std::atomic<const Binding*> bindings;
};

Binding binding_pool[kMostBindings];
std::atomic<uint32_t> bindings_used;

// As with lazy binding, only a library's first call goes through the dynamic linker.
void* bound_function(Export& exported, Word caller) {
  for (const Binding* known = exported.bindings; known != nullptr; known = known->next) {
    if (caller >= known->begin && caller < known->end) return known->function;
  }
  const Module module = module_at(caller);
  void* function = find_for(module, exported.symbol);
  if (function == nullptr) function = find_anywhere(exported.symbol);
  if (function == nullptr) return nullptr;
  find_from(module_at(reinterpret_cast<Word>(function)).path, exported.symbol);  // The module must not be unloaded now.
  const uint32_t index = bindings_used < kMostBindings ? bindings_used++ : kMostBindings;
  if (index >= kMostBindings) return function;
  Binding& binding = binding_pool[index];
  binding = {module.begin, module.end, function, exported.bindings};
  while (!exported.bindings.compare_exchange_weak(binding.next, &binding)) continue;
  return function;
}

// A program with a weak reference takes our symbol for a runtime. It is told that there is no device.
Word answer_without_runtime(const TracedCall& call) {
  constexpr int32_t kNoDevice[] = {-1001, 100, 100, 0x78000001};
  return call.status == kResult ? static_cast<Word>(kNoDevice[static_cast<size_t>(call.family)]) : 0;
}

[[gnu::noinline]] Word call_export(Export& exported, void* caller, Arguments&& arguments) {
  void* function = bound_function(exported, reinterpret_cast<Word>(caller));
  if (function == nullptr) return answer_without_runtime(kCalls[exported.call]);
  return traced_call(exported.call, function, caller, arguments);
}

// One name can stand for several functions: by library, by version and by kind of default stream.
struct Wrapped {
  std::atomic<void*> function;
  Relaxed<uint32_t> call;
};

Wrapped wrapped[kMostWrappers];

[[gnu::noinline]] Word call_wrapped(uint32_t index, void* caller, Arguments&& arguments) {
  return traced_call(wrapped[index].call, wrapped[index].function, caller, arguments);
}

template <uint32_t Index>
Word wrapper(GPUREADY_PARAMETERS) {
  return call_wrapped(Index, __builtin_return_address(0), GPUREADY_ARGUMENTS);
}

constexpr auto kWrappers = []<uint32_t... Index>(std::integer_sequence<uint32_t, Index...>) {
  return std::array<decltype(&wrapper<0>), kMostWrappers>{wrapper<Index>...};
}(std::make_integer_sequence<uint32_t, kMostWrappers>());

void* traced_dlsym(void* handle, const char* symbol) {
  void* function = system_dlsym()(handle, symbol);
  if (function != nullptr && is_own(function)) {
    const Module caller =
        handle == RTLD_DEFAULT ? module_at(reinterpret_cast<Word>(__builtin_return_address(0))) : Module{};
    function = find_for(caller, symbol);
    // This leaves dlerror what it would have had to say.
    if (function == nullptr) return system_dlsym()(RTLD_NEXT, symbol);
  }
  return traced_function(symbol, function);
}

}  // namespace

void* traced_function(const char* symbol, void* function) {
  const uint32_t call = function == nullptr ? kCallCount : find_call(symbol);
  for (uint32_t index = 0; call < kCallCount && index < kMostWrappers; ++index) {
    void* held = nullptr;
    if (!wrapped[index].function.compare_exchange_strong(held, function) && held != function) continue;
    wrapped[index].call = call;
    return reinterpret_cast<void*>(kWrappers[index]);
  }
  return function;
}

void* function_beside(void* sibling, const char* symbol) {
  return find_from(module_at(reinterpret_cast<Word>(sibling)).path, symbol);
}

extern "C" {

#define CALL(symbol, ...) VARIANT(symbol)
#define VARIANT(symbol)                                                            \
  [[gnu::visibility("default")]] Word symbol(GPUREADY_PARAMETERS) {                \
    static constinit Export exported{#symbol, find_call(#symbol), nullptr};        \
    return call_export(exported, __builtin_return_address(0), GPUREADY_ARGUMENTS); \
  }
#include "watch/tracer/calls.inc"
#undef CALL
#undef VARIANT

[[gnu::used]] Dlsym* gpuready_choose_dlsym(void* handle, const char* symbol) {
  const bool traced = handle != RTLD_NEXT && symbol != nullptr && find_call(symbol) < kCallCount;
  return traced ? traced_dlsym : system_dlsym();
}

}  // extern "C"

// dlsym's answer depends on its return address, so it must be reached by a jump, which C++ cannot promise.
asm(R"(
  .pushsection .text
  .globl dlsym
  .type dlsym, %function
  .p2align 4
dlsym:
  .cfi_startproc
)"
#if defined(__x86_64__)
    R"(
  endbr64
  sub $24, %rsp
  .cfi_adjust_cfa_offset 24
  mov %rdi, (%rsp)
  mov %rsi, 8(%rsp)
  call gpuready_choose_dlsym
  mov (%rsp), %rdi
  mov 8(%rsp), %rsi
  add $24, %rsp
  .cfi_adjust_cfa_offset -24
  jmp *%rax
)"
#elif defined(__aarch64__)
    R"(
  hint 34  // bti c
  stp x0, x1, [sp, -32]!
  .cfi_adjust_cfa_offset 32
  str x30, [sp, 16]
  .cfi_rel_offset x30, 16
  bl gpuready_choose_dlsym
  mov x16, x0
  ldr x30, [sp, 16]
  .cfi_restore x30
  ldp x0, x1, [sp], 32
  .cfi_adjust_cfa_offset -32
  br x16
)"
#else
#error "The tracer is written for x86-64 and AArch64."
#endif
    R"(
  .cfi_endproc
  .size dlsym, . - dlsym
  .popsection
)");

}  // namespace gpuready::trace
