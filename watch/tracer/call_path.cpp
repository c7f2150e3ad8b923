// What happens around each traced call. Printing or locking here would change the timing, and with it the very hang
// that is looked for, so this only stores to memory.

#include <algorithm>
#include <tuple>

#include "watch/tracer/handles.hpp"

namespace gpuready::trace {
namespace {

// Runtimes call their own functions, and loaders their drivers'. Only the program's call is recorded.
thread_local bool inside_call = false;

class CallInProgress {
 public:
  CallInProgress(const TracedCall& call, void* function, Arguments& arguments, ThreadSlot& thread)
      : call_(call), function_(function), arguments_(arguments), thread_(thread) {}

  void begin() {
    constexpr size_t kStreamInLaunchConfig = 4;
    QueueKey queue = call_.queue == kAbsent ? 0 : arguments_[call_.queue] + 1;
    Text kernel = 0;
    const EventOrigin* origin = nullptr;
    switch (call_.role) {
      case Role::LaunchConfigured:
        if (value() != 0) queue = pointer<Word>(value())[kStreamInLaunchConfig] + 1;
        [[fallthrough]];
      case Role::Launch:
      case Role::UseKernel:
        kernel = name_of_kernel(subject());
        break;
      case Role::LaunchGraph:
        kernel = share_name("(a graph)");
        break;
      case Role::NameKernel:
        kernel = share_name(pointer<char>(value()));
        break;
      case Role::AwaitEvent:
      case Role::QueryEvent:
        origin = origin_of_event(subject());
        break;
      case Role::AwaitEvents:
        origin = origin_of_event(last_of_list());
        break;
      case Role::Retain:
        add_reference(subject(), 1);
        break;
      case Role::Release:
        add_reference(subject(), -1);
        break;  // Afterwards another thread may have the address.
      default:
        break;
    }
    thread_.queue = origin == nullptr ? queue : QueueKey{origin->queue};
    thread_.kernel = origin == nullptr ? kernel : Text{origin->kernel};
    if (call_.status >= 0 && arguments_[call_.status] == 0) arguments_[call_.status] = reinterpret_cast<Word>(&status_);
  }

  // Says whether the answer was "not yet".
  bool end(Word& result) {
    if (call_.status == kResult) status_ = static_cast<int32_t>(result);
    if (call_.status >= 0) status_ = *pointer<int32_t>(arguments_[call_.status]);
    if (is_not_yet()) return true;
    if (status_ == 0) {
      succeeded(result);
    } else if (call_.role != Role::Lookup) {
      failed(result);
    }
    return false;
  }

 private:
  [[nodiscard]] Word subject() const { return arguments_[call_.subject]; }
  [[nodiscard]] Word value() const { return arguments_[call_.value]; }

  [[nodiscard]] Word& made(Word& result) const {
    return call_.subject == kResult || subject() == 0 ? result : *pointer<Word>(subject());
  }

  [[nodiscard]] Word last_of_list() const {
    const auto count = static_cast<uint32_t>(value());
    return count == 0 || subject() == 0 ? 0 : pointer<Word>(subject())[count - 1];
  }

  [[nodiscard]] bool is_not_yet() const {
    constexpr uint32_t kExecutionStatus = 0x11d3;
    constexpr int32_t kNotReady = 600;
    if (call_.family != ErrorFamily::OpenCl) return status_ == (call_.family == ErrorFamily::LevelZero ? 1 : kNotReady);
    return call_.role == Role::QueryEvent && status_ == 0 && static_cast<uint32_t>(arguments_[1]) == kExecutionStatus &&
           arguments_[3] != 0 && *pointer<int32_t>(arguments_[3]) > 0;
  }

  void succeeded(Word& result) const {
    constexpr size_t kNameInKernelDescription = 3;
    switch (call_.role) {
      case Role::NameKernel:
        name_kernel(made(result), thread_.kernel);
        break;
      case Role::DescribeKernel:
        name_kernel(made(result), share_name(pointer<char*>(value())[kNameInKernelDescription]));
        break;
      case Role::CopyKernel:
        name_kernel(made(result), name_of_kernel(value()));
        break;
      case Role::RegisterKernel:
        name_kernel(subject(), 0, pointer<char>(value()));
        break;
      case Role::CreateKernels:
        name_created_kernels();
        break;
      case Role::Launch:
      case Role::LaunchConfigured:
      case Role::LaunchGraph:
        note_launch(thread_.queue, thread_.kernel);
        break;
      case Role::Submit:
        note_submission();
        break;
      case Role::CreateEvent:
        note_event(made(result), 0);
        break;
      case Role::Allocate:
        note_allocation(made(result), value());
        break;
      case Role::Lookup:
        made(result) = reinterpret_cast<Word>(traced_function(pointer<char>(value()), pointer<void>(made(result))));
        break;
      default:
        break;
    }
    const Word event = call_.signals == kAbsent ? 0 : arguments_[call_.signals];
    if (event != 0) note_event(call_.family == ErrorFamily::OpenCl ? *pointer<Word>(event) : event, thread_.queue);
  }

  void note_submission() const {
    const QueueSlot& list = queue_slot(last_of_list() + 1);
    if (list.launches > 0) note_launch(thread_.queue, list.kernel);
  }

  // The caller's array may be longer than what was filled, so the driver is asked for the count.
  void name_created_kernels() const {
    constexpr uint32_t kFunctionName = 0x1190;
    using GetKernelInfo = int32_t(Word kernel, uint32_t what, size_t size, void* value, size_t* needed);
    if (arguments_[2] == 0) return;
    auto* kernel_info = reinterpret_cast<GetKernelInfo*>(function_beside(function_, "clGetKernelInfo"));
    auto* create = reinterpret_cast<int32_t (*)(Word, uint32_t, void*, uint32_t*)>(function_);
    uint32_t count = 0;
    if (kernel_info == nullptr || create(arguments_[0], 0, nullptr, &count) != 0) return;
    for (const Word kernel :
         std::span(pointer<Word>(arguments_[2]), std::min(count, static_cast<uint32_t>(arguments_[1])))) {
      char name[kLongestName] = "";
      kernel_info(kernel, kFunctionName, sizeof name, name, nullptr);
      name_kernel(kernel, share_name(name));
    }
  }

  void failed(Word result) const {
    if (call_.role == Role::Allocate) own_process().refused_allocations.add(1);
    Failure* failure = begin_failure(thread_, status_);
    if (failure == nullptr) return;
    add_error_name(*failure, function_);
    if (call_.role == Role::Allocate) failure->bytes_asked = value();
    if (thread_.queue != 0 && queue_slot(thread_.queue).launches > 0)
      failure->last_kernel = queue_slot(thread_.queue).kernel;
    if (call_.role == Role::Build) {
      failure->build_options = share_text(pointer<char>(value()));
      add_build_log(*failure, function_, call_.subject == kResult ? result : subject());
    }
    failure->written = true;
  }

  const TracedCall& call_;
  void* function_;
  Arguments& arguments_;
  ThreadSlot& thread_;
  int32_t status_ = 0;
};

Word forward_call(void* function, const Arguments& arguments) {
  return std::apply(
      [function](auto... words) { return reinterpret_cast<Word (*)(decltype(words)...)>(function)(words...); },
      arguments);
}

}  // namespace

Word traced_call(uint32_t call, void* function, void* caller, Arguments& arguments) {
  ThreadSlot* thread = inside_call ? nullptr : own_slot();
  if (thread == nullptr) return forward_call(function, arguments);
  inside_call = true;
  CallInProgress progress(kCalls[call], function, arguments, *thread);
  progress.begin();
  thread->call = call;
  thread->caller = reinterpret_cast<Word>(caller);
  mark_call_site();
  thread->phase = Phase::Inside;
  Word result = forward_call(function, arguments);
  const bool not_yet = progress.end(result);
  Relaxed<uint32_t>& counter = not_yet ? thread->polls : thread->finished;
  counter = counter + 1;
  thread->phase = not_yet ? Phase::Polling : Phase::Outside;
  inside_call = false;
  return result;
}

}  // namespace gpuready::trace
