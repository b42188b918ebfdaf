// A launch that is held, and made again as cudakit asks, each time from a copy of the memory.
#include <atomic>
#include <memory>

#include "sweep/agent/agent.hpp"

/// kernels/sweep/instruments.cu as a fatbin, from cmake/Agent.cmake.
extern "C" const char cudakit_instruments[];

namespace cudakit::sweep::agent {
namespace {

struct Failure {
  Message message;
  std::string why;
};

void check(CUresult result, Message otherwise = Message::lost, const std::string& context = "") {
  if (result == CUDA_SUCCESS) return;
  const char* why = nullptr;
  DRIVER(cuGetErrorString)(result, &why);
  throw Failure{otherwise, context + (why != nullptr ? why : "an unknown error of the driver")};
}

int attribute_of(const Kernel& kernel, CUfunction_attribute which) {
  int value = 0;
  check(DRIVER(cuFuncGetAttribute)(&value, which, kernel.function), Message::refused);
  return value;
}

void launch_on(CUstream stream, Kernel& kernel, const LaunchShape& shape, void** arguments,
               Message otherwise) {
  const auto narrow = [](std::uint64_t count) { return static_cast<unsigned>(count); };
  const auto& [grid, block, shared_bytes] = shape;
  const CUlaunchConfig config{narrow(grid[0]),          narrow(grid[1]),
                              narrow(grid[2]),          narrow(block[0]),
                              narrow(block[1]),         narrow(block[2]),
                              narrow(shared_bytes),     stream,
                              kernel.attributes.data(), narrow(kernel.attributes.size())};
  check(DRIVER(cuLaunchKernelEx)(&config, kernel.function, arguments, nullptr), otherwise);
}

/// A stream, and the agent's own kernels on it.
class Instruments {
 public:
  Instruments() = default;
  Instruments(const Instruments&) = delete;
  Instruments& operator=(const Instruments&) = delete;

  ~Instruments() {
    for (const CUdeviceptr memory : on_device_) DRIVER(cuMemFree)(memory);
    for (void* memory : on_host_) DRIVER(cuMemFreeHost)(memory);
    for (CUevent event : {start_, stop_}) {
      if (event != nullptr) DRIVER(cuEventDestroy)(event);
    }
    if (stream != nullptr) DRIVER(cuStreamDestroy)(stream);
    if (module_ != nullptr) DRIVER(cuModuleUnload)(module_);
  }

  void set_up() {
    if (module_ != nullptr) return;
    check(DRIVER(cuCtxSynchronize)());
    CUdevice device = 0;
    check(DRIVER(cuCtxGetDevice)(&device));
    const auto property = [&](CUdevice_attribute which) {
      int value = 0;
      check(DRIVER(cuDeviceGetAttribute)(&value, which, device));
      return static_cast<std::uint64_t>(value);
    };
    most_blocks_ = 8 * property(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
    most_shared_bytes_ = property(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
    zero_bytes_ = 3 * property(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE);
    check(DRIVER(cuModuleLoadData)(&module_, cudakit_instruments), Message::trouble,
          "this GPU cannot load the sweep's own kernels; build cudakit with a newer CUDA: ");
    // Loading a kernel waits for the GPU, so it must not first happen behind a closed gate.
    for (const auto& [kernel, name] : {std::pair{&copy_, "copy_bytes"},
                                       {&fill_, "fill_bytes"},
                                       {&fill_guard_, "fill_guard"},
                                       {&fill_shared_, "fill_shared"},
                                       {&fingerprint_, "add_fingerprint"},
                                       {&evict_, "evict_cache"},
                                       {&wait_, "wait_for_host"}}) {
      check(DRIVER(cuModuleGetFunction)(&kernel->function, module_, name));
      attribute_of(*kernel, CU_FUNC_ATTRIBUTE_NUM_REGS);
    }
    check(DRIVER(cuFuncSetAttribute)(fill_shared_.function,
                                     CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                     static_cast<int>(most_shared_bytes_)));
    check(DRIVER(cuStreamCreate)(&stream, CU_STREAM_NON_BLOCKING));
    for (CUevent* event : {&start_, &stop_}) check(DRIVER(cuEventCreate)(event, CU_EVENT_DEFAULT));
    gate_ = allocate_on_host(sizeof(int));
    zeros_ = allocate(zero_bytes_);
    fill(zeros_, 0, zero_bytes_);
  }

  CUdeviceptr allocate(std::uint64_t bytes) {
    CUdeviceptr memory = 0;
    check(DRIVER(cuMemAlloc)(&memory, bytes), Message::refused);
    return on_device_.emplace_back(memory);
  }

  /// With unified addressing, the GPU has it at the same address.
  CUdeviceptr allocate_on_host(std::uint64_t bytes) {
    void* memory = nullptr;
    check(DRIVER(cuMemHostAlloc)(&memory, bytes, CU_MEMHOSTALLOC_DEVICEMAP));
    return reinterpret_cast<CUdeviceptr>(on_host_.emplace_back(memory));
  }

  void wait() const { check(DRIVER(cuStreamSynchronize)(stream)); }

  void transfer(const void* to, const void* from, std::uint64_t bytes) const {
    check(DRIVER(cuMemcpyAsync)(reinterpret_cast<CUdeviceptr>(to),
                                reinterpret_cast<CUdeviceptr>(from), bytes, stream));
    wait();
  }

  void copy(CUdeviceptr to, CUdeviceptr from, std::uint64_t bytes) {
    launch(copy_, over(bytes), to, from, bytes);
  }
  void fill(CUdeviceptr to, std::uint64_t pattern, std::uint64_t bytes) {
    launch(fill_, over(bytes), to, pattern, bytes);
  }
  void fill_guard(CUdeviceptr to, std::uint64_t bytes) {
    launch(fill_guard_, over(bytes), to, bytes);
  }
  void add_fingerprint(CUdeviceptr memory, std::uint64_t bytes, CUdeviceptr sum) {
    launch(fingerprint_, over(bytes), memory, bytes, sum);
  }
  void fill_shared(unsigned word) {
    launch(fill_shared_, {{most_blocks_, 1, 1}, block, most_shared_bytes_}, word,
           static_cast<unsigned>(most_shared_bytes_));
  }

  /// Milliseconds, with the L2 cache emptied, and the stream held until all the work is queued.
  double time(const std::function<void()>& enqueue) {
    const std::atomic_ref is_open(*reinterpret_cast<int*>(gate_));
    is_open = 0;
    launch(wait_, {{1, 1, 1}, {1, 1, 1}}, gate_);
    launch(evict_, over(zero_bytes_), zeros_, zero_bytes_ / 16, zeros_);
    check(DRIVER(cuEventRecord)(start_, stream));
    enqueue();
    check(DRIVER(cuEventRecord)(stop_, stream));
    is_open = 1;
    wait();
    float milliseconds = 0;
    check(DRIVER(cuEventElapsedTime)(&milliseconds, start_, stop_));
    return milliseconds;
  }

  CUstream stream = nullptr;

 private:
  static constexpr Sides block{256, 1, 1};

  [[nodiscard]] LaunchShape over(std::uint64_t bytes) const {
    const std::uint64_t each = 16 * block[0];
    return {{std::min((bytes + each - 1) / each, most_blocks_), 1, 1}, block};
  }

  template <class... Values>
  void launch(Kernel& kernel, const LaunchShape& shape, Values... values) const {
    std::array<void*, sizeof...(values)> arguments{&values...};
    if (shape.grid[0] > 0) launch_on(stream, kernel, shape, arguments.data(), Message::lost);
  }

  CUmodule module_ = nullptr;
  Kernel copy_, fill_, fill_guard_, fill_shared_, fingerprint_, evict_, wait_;
  CUevent start_ = nullptr;
  CUevent stop_ = nullptr;
  std::uint64_t most_blocks_ = 1;
  std::uint64_t most_shared_bytes_ = 0;
  std::uint64_t zero_bytes_ = 0;
  CUdeviceptr gate_ = 0;
  CUdeviceptr zeros_ = 0;
  std::vector<CUdeviceptr> on_device_;
  std::vector<void*> on_host_;
};

class Server {
 public:
  Server(std::vector<Kernel>& kernels, std::function<std::vector<Region>()> list_regions)
      : kernels_(kernels), list_regions_(std::move(list_regions)) {}

  /// Returns the answer. Throws Failure.
  std::string obey(Message order, std::string_view payload) {
    if (order != Message::go_on) gpu_.set_up();
    switch (order) {
      case Message::load: return call(&Server::load, payload);
      case Message::variable: return call(&Server::variable, payload);
      case Message::allocate: return call(&Server::allocate, payload);
      case Message::write: return call(&Server::write, payload);
      case Message::survey: return call(&Server::survey, payload);
      case Message::resources: return call(&Server::resources, payload);
      case Message::run: return call(&Server::run, payload);
      case Message::time: return call(&Server::time, payload);
      case Message::read: return call(&Server::read, payload);
      case Message::blank: return call(&Server::blank, payload);
      case Message::undo:
        restore();
        gpu_.wait();
        return "";
      default: return release();
    }
  }

 private:
  struct Kept {
    Region region;
    std::uint64_t offset = 0;  ///< In the copy.
    Fingerprint start{};
    bool is_dirty = false;  ///< Some launch has changed it.
    Blank blank{};

    [[nodiscard]] CUdeviceptr first() const { return region.address - region.front_guard; }
    [[nodiscard]] CUdeviceptr back() const { return region.address + region.bytes; }
    [[nodiscard]] std::uint64_t size() const { return back() + region.back_guard - first(); }
  };

  template <class... Values>
  std::string call(std::string (Server::*method)(Values...), std::string_view payload) {
    return std::apply([&](auto&&... values) { return (this->*method)(std::move(values)...); },
                      decode<std::remove_cvref_t<Values>...>(payload));
  }

  std::string load(const std::string& image, const std::string& symbol) {
    Kernel kernel;
    check(DRIVER(cuModuleLoadData)(&kernel.module, image.c_str()), Message::refused);
    check(DRIVER(cuModuleGetFunction)(&kernel.function, kernel.module, symbol.c_str()),
          Message::refused);
    kernels_.push_back(kernel);
    return encode(std::uint64_t{kernels_.size() - 1});
  }

  std::string variable(std::uint64_t kernel, const std::string& symbol) {
    CUdeviceptr address = 0;
    check(DRIVER(cuModuleGetGlobal)(&address, nullptr, kernels_.at(kernel).module, symbol.c_str()),
          Message::refused);
    return encode(address);
  }

  std::string allocate(Region region) {
    region.address =
        gpu_.allocate(region.front_guard + region.bytes + region.back_guard) + region.front_guard;
    kept_.push_back({region});
    return encode(region.address);
  }

  std::string write(std::uint64_t address, const std::string& bytes) {
    gpu_.transfer(reinterpret_cast<void*>(address), bytes.data(), bytes.size());
    return "";
  }

  std::string survey(std::vector<std::uint64_t> cuts) {
    std::ranges::sort(cuts);
    for (Region& region : list_regions_()) {
      gpu_.fill_guard(region.address + region.bytes, region.back_guard);
      for (const std::uint64_t cut : cuts) {
        const std::uint64_t before = cut - region.address;
        if (cut <= region.address || before >= region.bytes) continue;
        kept_.push_back({{region.address, before}});
        region = {cut, region.bytes - before, 0, region.back_guard};
      }
      kept_.push_back({region});
    }
    std::vector<Region> regions;
    for (Kept& kept : kept_) {
      regions.push_back(kept.region);
      kept.offset = copy_bytes_;
      copy_bytes_ += (kept.size() + 255) / 256 * 256;
    }
    sums_ = gpu_.allocate(sum_bytes());
    try {
      copy_ = gpu_.allocate(copy_bytes_ + 1);
    } catch (const Failure&) {
      copy_ = gpu_.allocate_on_host(copy_bytes_ + 1);
      copy_is_on_host_ = true;
    }
    for (const Kept& kept : kept_) gpu_.copy(copy_ + kept.offset, kept.first(), kept.size());
    const std::vector<Fingerprint> prints = fingerprints();
    for (std::size_t k = 0; k < kept_.size(); ++k) kept_[k].start = prints[k];
    of_the_copy_ = prints.back();
    return encode(regions);
  }

  [[nodiscard]] std::uint64_t sum_bytes() const { return (kept_.size() + 1) * sizeof(Fingerprint); }

  /// The last is that of the copy.
  std::vector<Fingerprint> fingerprints() {
    gpu_.fill(sums_, 0, sum_bytes());
    CUdeviceptr sum = sums_;
    const auto add = [&](CUdeviceptr memory, std::uint64_t bytes) {
      gpu_.add_fingerprint(memory, bytes, sum);
      sum += sizeof(std::uint64_t);
    };
    for (const Kept& kept : kept_) {
      add(kept.first(), kept.region.front_guard);
      add(kept.region.address, kept.region.bytes);
      add(kept.back(), kept.region.back_guard);
    }
    add(copy_, copy_is_on_host_ ? 0 : copy_bytes_);
    std::vector<Fingerprint> prints(kept_.size() + 1);
    gpu_.transfer(prints.data(), reinterpret_cast<void*>(sums_), sum_bytes());
    return prints;
  }

  void restore() {
    for (const Kept& kept : kept_) {
      const auto& [contents, guards, pattern] = kept.blank;
      if (kept.is_dirty) gpu_.copy(kept.first(), copy_ + kept.offset, kept.size());
      if (contents) gpu_.fill(kept.region.address, pattern, kept.region.bytes);
      if (!guards) continue;
      gpu_.fill(kept.first(), pattern, kept.region.front_guard);
      gpu_.fill(kept.back(), pattern, kept.region.back_guard);
    }
  }

  std::string resources(const Launch& launch) {
    const Kernel& kernel = kernels_.at(launch.kernel);
    const auto& [grid, block, shared_bytes] = launch.shape;
    constexpr auto limit = CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
    // Another block may need more shared memory than the program asked to be allowed.
    if (shared_bytes != kernel.own_shared_bytes &&
        shared_bytes > static_cast<std::uint64_t>(attribute_of(kernel, limit)))
      DRIVER(cuFuncSetAttribute)(kernel.function, limit, static_cast<int>(shared_bytes));
    Resources found{attribute_of(kernel, CU_FUNC_ATTRIBUTE_NUM_REGS),
                    attribute_of(kernel, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES),
                    attribute_of(kernel, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK)};
    // The count stays 0 for a block that cannot launch.
    DRIVER(cuOccupancyMaxActiveBlocksPerMultiprocessor)
    (&found.resident_blocks, kernel.function, static_cast<int>(block[0] * block[1] * block[2]),
     shared_bytes);
    return encode(found);
  }

  void enqueue(Launch& launch, Message otherwise) {
    std::vector<void*> arguments;
    arguments.reserve(launch.arguments.size());
    for (std::string& argument : launch.arguments) arguments.push_back(argument.data());
    if (launch.shape.block[0] > 0)
      launch_on(gpu_.stream, kernels_.at(launch.kernel), launch.shape, arguments.data(), otherwise);
  }

  std::string run(Launch launch, unsigned in_shared) {
    restore();
    if (in_shared != 0) gpu_.fill_shared(in_shared);
    enqueue(launch, Message::refused);
    gpu_.wait();
    std::vector<Fingerprint> prints = fingerprints();
    if (prints.back() != of_the_copy_)
      throw Failure{Message::lost, "it wrote far outside its memory"};
    prints.pop_back();
    for (std::size_t k = 0; k < kept_.size(); ++k) kept_[k].is_dirty |= prints[k] != kept_[k].start;
    return encode(prints);
  }

  std::string time(Launch launch) {
    if (launch.shape.block[0] > 0) restore();
    return encode(gpu_.time([&] { enqueue(launch, Message::lost); }));
  }

  std::string read(std::size_t number, bool of_the_copy, std::uint64_t offset, std::size_t count) {
    const Kept& kept = kept_.at(number);
    const CUdeviceptr first = of_the_copy ? copy_ + kept.offset : kept.first();
    std::string bytes(count, 0);
    gpu_.transfer(bytes.data(), reinterpret_cast<void*>(first + kept.region.front_guard + offset),
                  count);
    return bytes;
  }

  std::string blank(std::size_t number, Blank blank) {
    kept_.at(number).blank = blank;
    kept_[number].is_dirty = true;
    return "";
  }

  std::string release() {
    if (copy_ == 0) return "";
    for (Kept& kept : kept_) kept.blank = {};
    restore();
    // The program may be given this memory next, and must find the same there in every run.
    gpu_.fill_shared(0);
    gpu_.fill(copy_, 0, copy_bytes_);
    gpu_.fill(sums_, 0, sum_bytes());
    gpu_.wait();
    return "";
  }

  std::vector<Kernel>& kernels_;
  std::function<std::vector<Region>()> list_regions_;
  Instruments gpu_;
  std::vector<Kept> kept_;
  CUdeviceptr copy_ = 0;
  std::uint64_t copy_bytes_ = 0;
  bool copy_is_on_host_ = false;
  Fingerprint of_the_copy_;
  CUdeviceptr sums_ = 0;
};

}  // namespace

std::function<void()> serve(std::vector<Kernel>& kernels,
                            const std::function<std::vector<Region>()>& list_regions) {
  const auto server = std::make_shared<Server>(kernels, list_regions);
  Message order{};
  while (order != Message::go_on && order != Message::undo) {
    std::string payload;
    std::tie(order, payload) = receive();
    try {
      tell(Message::done, server->obey(order, payload));
    } catch (const Failure& failure) {
      tell(failure.message, failure.why);
    }
  }
  if (order == Message::go_on) return nullptr;
  return [server] {
    try {
      check(DRIVER(cuCtxSynchronize)());
      server->obey(Message::go_on, "");
    } catch (const Failure&) {  // NOLINT(bugprone-empty-catch): the program will meet it too.
    }
  };
}

/// For bare kernels. cudakit loads them and allocates their memory, and may then start afresh.
extern "C" void cudakit_host_kernels() {
  if (Plan plan; !connect_to_cudakit(plan)) return;
  try {
    CUdevice device = 0;
    CUcontext context = nullptr;
    check(DRIVER(cuInit)(0));
    check(DRIVER(cuDeviceGet)(&device, 0));
    check(DRIVER(cuDevicePrimaryCtxRetain)(&context, device));
    check(DRIVER(cuCtxSetCurrent)(context));
  } catch (const Failure& failure) {
    return tell(Message::trouble, "CUDA would not start: " + failure.why);
  }
  for (std::vector<Kernel> kernels;;) {
    tell(Message::held, encode(HeldKernel{}));
    serve(kernels, [] { return std::vector<Region>(); });
  }
}

}  // namespace cudakit::sweep::agent
