// usage: driver_user SCENARIO
// Uses driver.cpp. It is also built as a library, whose run_scenario Python calls.
#include <dlfcn.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdint>
#include <cstring>
#include <thread>

extern "C" {
int cuInit(unsigned flags);
int cuMemAlloc_v2(long* memory, size_t bytes);
int cuMemFree_v2(long memory);
int cuModuleGetFunction(long* kernel, void* module, const char* name);
int cuLaunchKernel(long kernel, int, int, int, int, int, int, int shared, long stream, void** arguments, void** extra);
int cuStreamSynchronize(long stream);
int cuStreamQuery(long stream);
int cuCtxSynchronize();
int cuMemcpyDtoH_v2(void* to, long from, size_t bytes);
int cuGetProcAddress_v2(const char* name, void* function, int version, uint64_t flags, int* found);
int zeKernelCreate(void* module, const char** description, long* kernel);
int zeMemAllocDevice(void* context, void* description, size_t bytes, size_t alignment, void* device, long* memory);
int zeCommandListAppendLaunchKernel(long list, long kernel, void* groups, long signal, int count, void* waits);
int zeCommandQueueExecuteCommandLists(long queue, int count, long* lists, long fence);
int zeFenceHostSynchronize(long fence, uint64_t timeout);
}

static int launch(const char* name, long stream, decltype(cuLaunchKernel)* function = cuLaunchKernel) {
  long kernel = 0;
  cuModuleGetFunction(&kernel, nullptr, name);
  return function(kernel, 1, 1, 1, 1, 1, 1, 7, stream, nullptr, nullptr);
}

// As CUDA's runtime does it.
static int hang_through_lookup() {
  auto* lookup = reinterpret_cast<decltype(cuGetProcAddress_v2)*>(dlsym(RTLD_DEFAULT, "cuGetProcAddress_v2"));
  decltype(cuLaunchKernel)* launcher = nullptr;
  decltype(cuStreamSynchronize)* wait = nullptr;
  lookup("cuLaunchKernel", &launcher, 12000, 0, nullptr);
  lookup("cuStreamSynchronize", &wait, 12000, 0, nullptr);
  launch("_Z7endlessIfEvPT_", 0xa0, launcher);
  launch("bystander", 0xb0, launcher);
  return wait(0xa0);
}

static int hang_in_child() {
  cuInit(0);
  if (fork() == 0) std::thread([] { launch("endless", 0xa0), cuStreamSynchronize(0xa0); }).join();
  return wait(nullptr);
}

static int hang_with_signals_blocked() {
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_BLOCK, &all, nullptr);
  launch("endless", 0);
  return cuStreamSynchronize(0);
}

static int poll_for_ever() {
  launch("endless", 0xa0);
  while (cuStreamQuery(0xa0) != 0) usleep(1000);
  return 0;
}

// The program asks once and then does other work, and later asks while it keeps launching.
static int poll_and_work() {
  launch("endless", 0xa0);
  cuStreamQuery(0xa0);
  usleep(1'500'000);
  for (int round = 0; round < 1000; ++round) launch("step", 0xb0), cuStreamQuery(0xa0), usleep(1000);
  return 0;
}

static int exhaust_memory() {
  long kept = 0, freed = 0;
  cuMemAlloc_v2(&kept, size_t{3} << 30);
  cuMemAlloc_v2(&freed, size_t{1} << 30);
  cuMemFree_v2(freed);
  for (int attempt = 0; attempt < 1000; ++attempt) cuMemAlloc_v2(&freed, size_t{64} << 30);
  return 9;
}

static int hang_in_level_zero() {
  const char* description[] = {nullptr, nullptr, nullptr, "endless_reduce"};
  long kernel = 0, list = 0xc0, memory = 0;
  zeMemAllocDevice(nullptr, nullptr, size_t{64} << 30, 0, nullptr, &memory);
  zeKernelCreate(nullptr, description, &kernel);
  zeCommandListAppendLaunchKernel(list, kernel, nullptr, 0, 0, nullptr);
  zeCommandQueueExecuteCommandLists(0xd0, 1, &list, 0xe0);
  return zeFenceHostSynchronize(0xe0, UINT64_MAX);
}

// In strict mode the kernel kills a thread for any system call but read, write and exit; with no descriptor open, the
// first two reach nothing.
static int work_without_system_calls() {
  for (int round = 0; round < 100'000; ++round) {
    long memory = 0;
    if (round == 1 && (close(0), close(1), close(2), prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT) != 0)) return 77;
    if (cuMemAlloc_v2(&memory, 8) + launch("step", round) + cuStreamSynchronize(0) + cuMemFree_v2(memory) != 0) break;
    if (round == 99'999) syscall(SYS_exit, 0);
  }
  return 1;
}

extern "C" int run_scenario(const char* name) {
  const auto is = [&](const char* scenario) { return std::strcmp(name, scenario) == 0; };
  if (is("lookup")) return hang_through_lookup();
  if (is("child")) return hang_in_child();
  if (is("blocked")) return hang_with_signals_blocked();
  if (is("poll")) return poll_for_ever();
  if (is("poll-and-work")) return poll_and_work();
  if (is("exhaust")) return exhaust_memory();
  if (is("level-zero")) return hang_in_level_zero();
  if (is("no-system-calls")) return work_without_system_calls();
  if (is("slow")) return cuCtxSynchronize() + usleep(300'000);
  if (is("crash")) return launch("scribble", 0) + cuMemcpyDtoH_v2(nullptr, 0, 1);
  if (is("probe") || is("probe-and-fail")) return launch("", 0) + (is("probe") ? 0 : 4);
  return cuInit(0);
}

int main(int, char** argv) { return run_scenario(argv[1]); }
