// The agent in a user's program. The driver loads the library that CUDA_INJECTION64_PATH names and
// calls its InitializeInjection, which subscribes to CUPTI's callbacks. A launch that cudakit wants
// is then held inside its callback, before the driver has seen it.
#include <execinfo.h>
#include <link.h>

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <map>
#include <optional>
#include <span>

#include "sweep/agent/cupti/watch.hpp"

namespace cudakit::sweep::agent {
namespace {

using Clock = std::chrono::steady_clock;

/// While a launch is held, the program's other threads wait here on their way into the driver.
class Turnstile {
 public:
  void enter() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return !is_closed_; });
    ++inside_;
  }

  void leave() {
    const std::scoped_lock lock(mutex_);
    --inside_;
    changed_.notify_all();
  }

  /// For a thread that has entered. Another may wait in the driver for this very launch, so the
  /// others get only a second to leave.
  void alone(const std::function<void()>& work) {
    leave();
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return !is_closed_; });
    is_closed_ = true;
    changed_.wait_for(lock, std::chrono::seconds(1), [&] { return inside_ == 0; });
    lock.unlock();
    work();
    lock.lock();
    is_closed_ = false;
    ++inside_;
    changed_.notify_all();
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  int inside_ = 0;
  bool is_closed_ = false;
};

struct KernelCount {
  std::uint64_t launches = 0;
  bool was_captured = false;
  bool was_held = false;
};

struct Watch {
  Plan plan;
  Turnstile turnstile;
  std::mutex mutex;
  std::map<std::string, KernelCount, std::less<>> kernels;
  Clock::time_point last_notice;
  std::atomic<CUcontext> context = nullptr;  ///< That of the last launch.
  std::atomic<int> open_captures = 0;
  std::atomic<bool> has_unsent_times = false;
  std::atomic<int> early_flushes = 0;
};

// The program may call CUDA from its own destructors, so this has none.
Watch& watch = *new Watch;
thread_local bool is_agent_at_work = false;
thread_local std::function<void()> after_the_launch;

struct ProgramLaunch {
  Kernel kernel;
  LaunchShape shape;
  CUstream stream;
  void** arguments;
  void** extra = nullptr;
};

template <class Config>
LaunchShape shape_of(const Config& given) {
  return {{given.gridDimX, given.gridDimY, given.gridDimZ},
          {given.blockDimX, given.blockDimY, given.blockDimZ},
          given.sharedMemBytes};
}

std::optional<ProgramLaunch> launch_in(const DriverCall& call) {
  switch (call.id) {
    case CALL_OF(cuLaunchKernel):
    case CALL_OF(cuLaunchKernel_ptsz): {
      const auto& given = call.parameters<cuLaunchKernel_params>();
      return {{{given.f}, shape_of(given), given.hStream, given.kernelParams, given.extra}};
    }
    case CALL_OF(cuLaunchCooperativeKernel):
    case CALL_OF(cuLaunchCooperativeKernel_ptsz): {
      const auto& given = call.parameters<cuLaunchCooperativeKernel_params>();
      CUlaunchAttribute together{};
      together.id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE;
      together.value.cooperative = 1;
      return {{{given.f, nullptr, {together}}, shape_of(given), given.hStream, given.kernelParams}};
    }
    case CALL_OF(cuLaunchKernelEx):
    case CALL_OF(cuLaunchKernelEx_ptsz): {
      const auto& given = call.parameters<cuLaunchKernelEx_params>();
      if (given.config == nullptr) return std::nullopt;
      ProgramLaunch launch{{given.f},
                           shape_of(*given.config),
                           given.config->hStream,
                           given.kernelParams,
                           given.extra};
      // The other attributes tie it to the program's own streams and events.
      std::copy_if(given.config->attrs, given.config->attrs + given.config->numAttrs,
                   std::back_inserter(launch.kernel.attributes), [](const CUlaunchAttribute& each) {
                     return each.id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE ||
                            each.id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION;
                   });
      return launch;
    }
    default: return std::nullopt;
  }
}

/// A launch may be given a CUkernel in place of a CUfunction, which the other calls do not take.
CUfunction function_of(CUfunction given) {
  int registers = 0;
  std::size_t offset = 0;
  std::size_t size = 0;
  const bool is_function =
      DRIVER(cuFuncGetAttribute)(&registers, CU_FUNC_ATTRIBUTE_NUM_REGS, given) == CUDA_SUCCESS &&
      DRIVER(cuFuncGetParamInfo)(given, 0, &offset, &size) != CUDA_ERROR_INVALID_HANDLE;
  CUfunction found = given;
  if (!is_function) DRIVER(cuKernelGetFunction)(&found, reinterpret_cast<CUkernel>(given));
  return found;
}

/// A program gives a pointer to each, or else one buffer of them all.
std::vector<std::string> arguments_of(const ProgramLaunch& launch) {
  const char* packed = nullptr;
  for (void** pair = launch.extra; pair != nullptr && pair[0] != CU_LAUNCH_PARAM_END; pair += 2) {
    if (pair[0] == CU_LAUNCH_PARAM_BUFFER_POINTER) packed = static_cast<const char*>(pair[1]);
  }
  std::vector<std::string> arguments;
  if (packed == nullptr && launch.arguments == nullptr) return arguments;
  for (std::size_t k = 0, offset = 0, size = 0;
       DRIVER(cuFuncGetParamInfo)(launch.kernel.function, k, &offset, &size) == CUDA_SUCCESS; ++k) {
    arguments.emplace_back(
        packed != nullptr ? packed + offset : static_cast<const char*>(launch.arguments[k]), size);
  }
  return arguments;
}

struct Frame {
  std::string_view file_name;  ///< Empty for the executable.
  std::uint64_t address;       ///< As that file has it.
};

std::vector<Frame> call_stack() {
  std::array<void*, 64> addresses{};
  const int count = backtrace(addresses.data(), addresses.size());
  std::vector<Frame> frames;
  for (void* address : std::span(addresses).first(static_cast<std::size_t>(count))) {
    Dl_info ignored{};
    link_map* file = nullptr;
    if (dladdr1(address, &ignored, reinterpret_cast<void**>(&file), RTLD_DL_LINKMAP) == 0) continue;
    const std::string_view path = file->l_name;
    frames.push_back({path.substr(path.rfind('/') + 1),
                      reinterpret_cast<std::uint64_t>(address) - file->l_addr});
  }
  return frames;
}

/// The first library on the stack that is neither the agent nor CUDA's own.
std::string caller() {
  const std::vector<Frame> frames = call_stack();
  for (const auto& [name, address] : frames) {
    if (name != frames[0].file_name && !name.starts_with("libcuda.") &&
        !name.starts_with("libcudart") && !name.starts_with("libcupti"))
      return std::string(name);
  }
  return "";
}

void hold(ProgramLaunch launch, const std::string& symbol, std::uint64_t skipped) {
  launch.kernel.function = function_of(launch.kernel.function);
  launch.kernel.own_shared_bytes = launch.shape.shared_bytes;
  DRIVER(cuFuncGetModule)(&launch.kernel.module, launch.kernel.function);
  HeldKernel held{symbol, skipped, {launch.shape, arguments_of(launch)}};
  for (const Frame& frame : call_stack()) {
    if (frame.file_name.empty()) held.return_addresses.push_back(frame.address);
  }
  tell(Message::held, encode(held));
  std::vector kernels{launch.kernel};
  after_the_launch = serve(kernels, [&] { return list_regions(launch.kernel.module); });
}

bool is_wanted(const std::string& symbol, std::uint64_t skipped, const LaunchShape& shape) {
  return std::ranges::any_of(watch.plan.wanted, [&](const WantedLaunch& wanted) {
    // A profile may give shared memory rounded up, so that is not compared.
    return wanted.symbol == symbol && skipped >= wanted.skipped &&
           (wanted.shape.block[0] == 0 ||
            (wanted.shape.grid == shape.grid && wanted.shape.block == shape.block));
  });
}

void show_life() {
  std::unique_lock lock(watch.mutex);
  if (Clock::now() - watch.last_notice < std::chrono::milliseconds(200)) return;
  watch.last_notice = Clock::now();
  lock.unlock();
  tell(Message::busy);
  // A program that has to be stopped would otherwise take its last times with it.
  if (watch.plan.is_profile && watch.open_captures == 0) CUPTI(cuptiActivityFlushAll)(0);
}

/// Before the context goes, and its records and memory with it.
void send_the_rest() {
  if (is_forked()) return;
  const bool was_at_work = std::exchange(is_agent_at_work, true);
  // The thread that ends the program need not be one that used CUDA.
  CUcontext current = nullptr;
  DRIVER(cuCtxGetCurrent)(&current);
  if (current == nullptr && watch.context != nullptr) DRIVER(cuCtxSetCurrent)(watch.context);
  if (watch.plan.wants_copies) send_managed_memory();
  if (watch.plan.is_profile) {
    DRIVER(cuCtxSynchronize)();
    CUPTI(cuptiActivityFlushAll)(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
  }
  is_agent_at_work = was_at_work;
}

/// Exit handlers run in reverse order, so one that is registered this late runs before the
/// driver's.
void send_the_rest_at_exit() {
  static std::once_flag once;
  std::call_once(once, [] { std::atexit(send_the_rest); });
}

/// A process that ends with _exit(), as a worker of Python's multiprocessing does, runs no handler.
/// So the times are also sent whenever the program has waited for them, until that would slow it.
void send_times_after(std::string_view call_name) {
  constexpr int most_flushes = 1000;
  const bool has_waited = call_name.find("Synchronize") != std::string_view::npos ||
                          call_name.starts_with("cuMemcpyDtoH");
  if (has_waited && watch.open_captures == 0 && watch.early_flushes < most_flushes &&
      watch.has_unsent_times.exchange(false)) {
    ++watch.early_flushes;
    CUPTI(cuptiActivityFlushAll)(0);
  }
}

void follow_launch(const DriverCall& call) {
  if (call.id == CALL_OF(cuGraphLaunch) || call.id == CALL_OF(cuGraphLaunch_ptsz)) {
    send_the_rest_at_exit();
    show_life();
  }
  const std::optional<ProgramLaunch> launch = launch_in(call);
  if (!launch || launch->kernel.function == nullptr) return;
  watch.context = call.data.context;
  send_the_rest_at_exit();
  const char* name = call.data.symbolName;
  if (name == nullptr) DRIVER(cuFuncGetName)(&name, function_of(launch->kernel.function));
  const std::string symbol = name != nullptr ? name : "";
  const bool is_captured = is_being_captured(call.stream(launch->stream));

  std::unique_lock lock(watch.mutex);
  KernelCount& count = watch.kernels[symbol];
  const std::uint64_t skipped = is_captured ? count.launches : count.launches++;
  const bool is_new = is_captured ? !std::exchange(count.was_captured, true) : skipped == 0;
  // Waiting for the GPU would break a capture on any stream.
  const bool is_held = !is_captured && watch.open_captures == 0 &&
                       is_wanted(symbol, skipped, launch->shape) &&
                       !std::exchange(count.was_held, true);
  lock.unlock();

  if (watch.plan.is_profile && !is_captured) {
    number_launch(call.data.correlationId, skipped);
    watch.has_unsent_times = true;
  }
  if (is_new)
    tell(Message::new_kernel, encode(NewKernel{symbol, caller(), launch->shape, is_captured}));
  show_life();
  if (is_held) watch.turnstile.alone([&] { hold(*launch, symbol, skipped); });
}

void follow_driver(const DriverCall& call) {
  thread_local int depth = 0;
  if (!call.is_entering() && depth == 0) return;  // The call began before the subscription.
  if (call.is_entering() && depth++ == 0) watch.turnstile.enter();
  is_agent_at_work = true;
  follow_allocation(call, watch.plan);
  if (watch.plan.wants_copies) follow_copy(call);
  if (call.is_entering()) follow_launch(call);
  if (!call.is_entering() && after_the_launch) std::exchange(after_the_launch, nullptr)();
  const std::string_view name = call.data.functionName != nullptr ? call.data.functionName : "";
  if (!call.is_entering()) send_times_after(name);
  if (name.starts_with("cuStreamBeginCapture") && call.has_succeeded()) ++watch.open_captures;
  if (!call.is_entering() && name.starts_with("cuStreamEndCapture") && watch.open_captures > 0)
    --watch.open_captures;
  if (call.is_entering() &&
      (call.id == CALL_OF(cuCtxDestroy_v2) || call.id == CALL_OF(cuDevicePrimaryCtxReset_v2)))
    send_the_rest();
  is_agent_at_work = false;
  if (!call.is_entering() && --depth == 0) watch.turnstile.leave();
}

void follow_resource(CUpti_CallbackId id, const CUpti_ResourceData& resource) {
  if (id == CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING) {
    forget_context(resource.context);
    if (watch.context == resource.context) watch.context = nullptr;
  }
  if (id != CUPTI_CBID_RESOURCE_MODULE_LOADED || watch.plan.wanted.empty()) return;
  const auto& module = *static_cast<const CUpti_ModuleResourceData*>(resource.resourceDescriptor);
  if (module.pCubin != nullptr) note_variables({module.pCubin, module.cubinSize});
}

void CUPTIAPI follow(void* /*own_data*/, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                     const void* data) {
  if (is_forked()) return;
  if (domain == CUPTI_CB_DOMAIN_RESOURCE)
    return follow_resource(id, *static_cast<const CUpti_ResourceData*>(data));
  if (is_agent_at_work) return;
  const DriverCall call{id, *static_cast<const CUpti_CallbackData*>(data)};
  if (domain == CUPTI_CB_DOMAIN_DRIVER_API) return follow_driver(call);
  if (call.is_entering()) send_the_rest();  // It is cudaDeviceReset.
}

CUptiResult subscribe() {
  CUpti_SubscriberHandle subscriber = nullptr;
  CUptiResult result = CUPTI(cuptiSubscribe)(&subscriber, follow, nullptr);
  if (result != CUPTI_SUCCESS) return result;
  const auto enable = CUPTI(cuptiEnableCallback);
  enable(1, subscriber, CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_MODULE_LOADED);
  enable(1, subscriber, CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING);
  enable(1, subscriber, CUPTI_CB_DOMAIN_RUNTIME_API,
         CUPTI_RUNTIME_TRACE_CBID_cudaDeviceReset_v3020);
  result = CUPTI(cuptiEnableDomain)(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API);
  if (result == CUPTI_SUCCESS && watch.plan.is_profile) result = start_profile();
  if (result != CUPTI_SUCCESS) CUPTI(cuptiUnsubscribe)(subscriber);
  return result;
}

/// A process can have one CUPTI at work, so one that it has loaded comes first, as PyTorch's does.
std::vector<std::string> cupti_paths() {
  std::vector<std::string> paths;
  dl_iterate_phdr(
      [](dl_phdr_info* file, std::size_t, void* into) {
        if (std::string_view(file->dlpi_name).find("/libcupti") != std::string_view::npos)
          static_cast<std::vector<std::string>*>(into)->emplace_back(file->dlpi_name);
        return 0;
      },
      &paths);
  paths.insert(paths.end(), watch.plan.cupti_paths.begin(), watch.plan.cupti_paths.end());
  return paths;
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): the driver chose the name.
extern "C" int InitializeInjection() {
  if (!connect_to_cudakit(watch.plan)) return 1;
  if (driver_symbol("cuFuncGetParamInfo") == nullptr) {
    tell(Message::trouble, "watching a program needs a driver for CUDA 12.4 or later");
    return 1;
  }
  std::string trouble;
  for (const std::string& path : cupti_paths()) {
    cupti_library = dlopen(path.c_str(), RTLD_NOW);
    if (cupti_library == nullptr || CUPTI(cuptiSubscribe) == nullptr) continue;
    const CUptiResult result = subscribe();
    if (result == CUPTI_SUCCESS) return 1;
    const char* why = "an unknown error";
    CUPTI(cuptiGetResultString)(result, &why);
    if (trouble.empty()) trouble = path + " would not start (" + why + ")";
  }
  tell(Message::trouble,
       (trouble.empty() ? "CUPTI was not found" : trouble) +
           ". Watching a program needs the CUPTI of a CUDA that the driver supports, with no other "
           "profiler at work: 'pip install nvidia-cuda-cupti' (for CUDA 12, "
           "nvidia-cuda-cupti-cu12), or set $CUDAKIT_CUPTI to its libcupti.so");
  return 1;
}

}  // namespace cudakit::sweep::agent
