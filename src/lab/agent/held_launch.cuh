// Inside a user's program: a launch that is held up, and made again as cudakit asks.
#pragma once

#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <vector>

#include "lab/agent/protocol.hpp"
#include "lab/cold_start.cuh"
#include "lab/snapshot.cuh"

namespace cudakit::lab::agent {

/// With cudakit gone, there is no point in going on.
inline void send_all(int socket, const void* bytes, size_t count) {
  for (size_t sent = 0; sent < count;) {
    const ssize_t more =
        send(socket, static_cast<const char*>(bytes) + sent, count - sent, MSG_NOSIGNAL);
    if (more < 0 && errno != EINTR) _exit(1);
    if (more > 0) sent += static_cast<size_t>(more);
  }
}

struct Launch {
  const void* kernel;
  void** arguments;
  const void* extra;  ///< For `make`.
  /// Calls the function of the runtime that the program called.
  cudaError_t (*make)(const Launch& launch, dim3 grid, dim3 block, size_t shared,
                      cudaStream_t stream);

  cudaError_t operator()(const Geometry& geometry, cudaStream_t stream) const {
    const auto dim = [](const std::uint64_t* sides) {
      return dim3(static_cast<unsigned>(sides[0]), static_cast<unsigned>(sides[1]),
                  static_cast<unsigned>(sides[2]));
    };
    std::uint64_t threads = geometry.block[0];  // Little-endian, so it serves for any width.
    void* told = &threads;
    if (geometry.told_in > 0) std::swap(told, arguments[geometry.told_in - 1]);
    const cudaError_t error =
        make(*this, dim(geometry.grid), dim(geometry.block), geometry.shared_bytes, stream);
    if (geometry.told_in > 0) std::swap(told, arguments[geometry.told_in - 1]);
    return error;
  }
};

/// More than the program asked for, if another block needs it.
inline void allow_shared(const void* kernel, size_t bytes) {
  cudaFuncAttributes attributes{};
  if (cudaFuncGetAttributes(&attributes, kernel) == cudaSuccess &&
      bytes > static_cast<size_t>(attributes.maxDynamicSharedSizeBytes))
    cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                         static_cast<int>(bytes));
}

// It throws nothing, since the program may be built without exceptions. The first failure is kept.
class HeldLaunch {
 public:
  HeldLaunch(int socket, const Launch& launch, size_t own_shared,
             std::vector<Region> (*list_regions)())
      : socket_(socket), launch_(launch), own_shared_(own_shared), list_regions_(list_regions) {}

  void serve() {
    for (Request request{}; request.order != Order::go_on;) {
      ssize_t got = 0;
      while ((got = recv(socket_, &request, sizeof request, MSG_WAITALL)) < 0 && errno == EINTR) {
      }
      if (got != sizeof request) _exit(1);
      status_ = Status::done;
      obey(request);
      const Reply reply{status_, answer_.size()};
      send_all(socket_, &reply, sizeof reply);
      send_all(socket_, answer_.data(), answer_.size());
      answer_.clear();
      cudaGetLastError();
    }
  }

 private:
  struct Kept {
    Region region;
    size_t offset;  ///< In the copy.
    Fingerprint start{};
    bool is_dirty = false;  ///< Some launch has changed it.
    bool is_blank = false;
    unsigned char blank_byte = 0;

    [[nodiscard]] char* memory() const { return reinterpret_cast<char*>(region.address); }
    [[nodiscard]] size_t size() const { return region.bytes + region.guard_bytes; }
  };

  static constexpr unsigned block = 256;

  void obey(const Request& request) {
    switch (request.order) {
      case Order::survey: return survey();
      case Order::argument: return answer(launch_.arguments[request.index], request.count);
      case Order::resources: return describe(request.geometry);
      case Order::run: return run(request.geometry, static_cast<unsigned>(request.count));
      case Order::time: return time(request.geometry);
      case Order::read:
      case Order::read_copy: return read(request);
      case Order::blank:
        kept_[request.index].is_dirty = true;
        kept_[request.index].is_blank = request.count != 0;
        kept_[request.index].blank_byte = static_cast<unsigned char>(request.offset);
        return;
      case Order::go_on: return release();
    }
  }

  void answer(const void* bytes, size_t count) {
    const auto* first = static_cast<const char*>(bytes);
    if (status_ == Status::done) answer_.insert(answer_.end(), first, first + count);
  }

  void give_up(Status status, const char* why) {
    if (status_ != Status::done) return;
    answer_.assign(why, why + strlen(why));
    status_ = status;
  }

  bool check(cudaError_t error, Status otherwise = Status::lost) {
    if (error != cudaSuccess) give_up(otherwise, cudaGetErrorString(error));
    return status_ == Status::done;
  }

  bool wait() { return check(cudaStreamSynchronize(stream_)); }

  [[nodiscard]] unsigned grid_for(size_t bytes) const {
    const size_t blocks = bytes / (16 * block) + 1;
    return blocks < most_blocks_ ? static_cast<unsigned>(blocks) : most_blocks_;
  }

  void copy(char* to, const char* from, size_t bytes) {
    kernels::copy_bytes<<<grid_for(bytes), block, 0, stream_>>>(to, from, bytes);
  }

  void fill(char* to, unsigned char byte, size_t bytes) {
    kernels::fill_bytes<<<grid_for(bytes), block, 0, stream_>>>(to, byte, bytes);
  }

  bool set_up_instruments() {
    int device = 0;
    int multiprocessors = 0;
    int l2_bytes = 0;
    check(cudaGetDevice(&device));
    check(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, device));
    check(cudaDeviceGetAttribute(&l2_bytes, cudaDevAttrL2CacheSize, device));
    check(cudaDeviceGetAttribute(&most_shared_bytes_, cudaDevAttrMaxSharedMemoryPerBlockOptin,
                                 device));
    check(cudaFuncSetAttribute(kernels::fill_shared, cudaFuncAttributeMaxDynamicSharedMemorySize,
                               most_shared_bytes_));
    most_blocks_ = 8 * static_cast<unsigned>(multiprocessors);
    zero_bytes_ = 3 * static_cast<size_t>(l2_bytes);
    check(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking));
    check(cudaEventCreate(&start_));
    check(cudaEventCreate(&stop_));
    check(cudaHostAlloc(&gate_, sizeof *gate_, cudaHostAllocMapped));
    check(cudaMalloc(&zeros_, zero_bytes_));
    // Loading a kernel waits for the GPU, so it must not first happen behind a closed gate.
    cudaFuncAttributes ignored{};
    return check(cudaFuncGetAttributes(&ignored, kernels::evict));
  }

  void survey() {
    cudaGetLastError();  // Whatever the program has left unread is not the agent's.
    if (!check(cudaDeviceSynchronize()) || !set_up_instruments()) return;
    for (const Region& region : list_regions_()) {
      kept_.push_back({region, copy_bytes_});
      copy_bytes_ += (kept_.back().size() + 255) / 256 * 256;
    }
    check(cudaMalloc(&sums_, (kept_.size() + 1) * sizeof(Fingerprint)));
    copy_is_on_host_ = cudaMalloc(&copy_, copy_bytes_ + 1) != cudaSuccess;
    if (copy_is_on_host_) check(cudaHostAlloc(&copy_, copy_bytes_ + 1, cudaHostAllocMapped));
    if (status_ != Status::done) return;
    cudaGetLastError();
    for (const Kept& kept : kept_) {
      if (const size_t guard = kept.region.guard_bytes; guard > 0) {
        kernels::fill_guard<<<static_cast<unsigned>(guard / block + 1), block, 0, stream_>>>(
            kept.memory() + kept.region.bytes, guard);
      }
      copy(copy_ + kept.offset, kept.memory(), kept.size());
    }
    check(cudaGetLastError());
    const std::vector<Fingerprint> prints = fingerprints();
    for (size_t k = 0; k < kept_.size(); ++k) {
      kept_[k].start = prints[k];
      answer(&kept_[k].region, sizeof(Region));
    }
    of_the_copy_ = prints.back().contents;
  }

  /// The last is that of the copy.
  std::vector<Fingerprint> fingerprints() {
    std::vector<Fingerprint> prints(kept_.size() + 1);
    const size_t bytes = prints.size() * sizeof(Fingerprint);
    check(cudaMemsetAsync(sums_, 0, bytes, stream_));
    unsigned long long* sum = sums_;
    const auto add = [&](const char* memory, size_t count) {
      if (count > 0)
        kernels::add_fingerprint<<<grid_for(count), block, 0, stream_>>>(memory, count, sum);
      ++sum;
    };
    for (const Kept& kept : kept_) {
      add(kept.memory(), kept.region.bytes);
      add(kept.memory() + kept.region.bytes, kept.region.guard_bytes);
    }
    add(copy_, copy_is_on_host_ ? 0 : copy_bytes_);
    check(cudaMemcpyAsync(prints.data(), sums_, bytes, cudaMemcpyDeviceToHost, stream_));
    wait();
    return prints;
  }

  void restore() {
    for (const Kept& kept : kept_) {
      if (kept.is_dirty) copy(kept.memory(), copy_ + kept.offset, kept.size());
      if (kept.is_blank) fill(kept.memory(), kept.blank_byte, kept.region.bytes);
    }
  }

  void describe(const Geometry& geometry) {
    cudaFuncAttributes attributes{};
    if (!check(cudaFuncGetAttributes(&attributes, launch_.kernel), Status::refused)) return;
    if (geometry.shared_bytes != own_shared_) allow_shared(launch_.kernel, geometry.shared_bytes);
    int blocks = 0;  // It stays so for a block that cannot launch.
    cudaOccupancyMaxActiveBlocksPerMultiprocessor(
        &blocks, launch_.kernel,
        static_cast<int>(geometry.block[0] * geometry.block[1] * geometry.block[2]),
        geometry.shared_bytes);
    const Resources resources{static_cast<std::uint64_t>(attributes.numRegs),
                              attributes.sharedSizeBytes,
                              static_cast<std::uint64_t>(attributes.maxThreadsPerBlock),
                              static_cast<std::uint64_t>(blocks)};
    answer(&resources, sizeof resources);
  }

  void fill_shared(unsigned word) {
    const auto bytes = static_cast<unsigned>(most_shared_bytes_);
    kernels::fill_shared<<<most_blocks_, block, bytes, stream_>>>(word, bytes);
    check(cudaGetLastError());
  }

  void run(const Geometry& geometry, unsigned in_shared) {
    restore();
    if (in_shared != 0) fill_shared(in_shared);
    if (geometry.block[0] > 0) check(launch_(geometry, stream_), Status::refused);
    if (!wait()) return;
    const std::vector<Fingerprint> prints = fingerprints();
    if (prints.back().contents != of_the_copy_)
      give_up(Status::lost, "it wrote far outside its memory");
    for (size_t k = 0; k < kept_.size(); ++k) {
      Kept& kept = kept_[k];
      if (prints[k].contents != kept.start.contents || prints[k].guard != kept.start.guard)
        kept.is_dirty = true;
    }
    answer(prints.data(), kept_.size() * sizeof(Fingerprint));
  }

  /// As cudakit times its own kernels.
  void time(const Geometry& geometry) {
    if (geometry.block[0] > 0) restore();
    if (!zeros_are_set_) check(cudaMemsetAsync(zeros_, 0, zero_bytes_, stream_));
    zeros_are_set_ = true;
    volatile int* open = gate_;
    *open = 0;
    kernels::wait_at_gate<<<1, 1, 0, stream_>>>(gate_);
    kernels::evict<<<most_blocks_, block, 0, stream_>>>(zeros_, zero_bytes_ / sizeof(uint4),
                                                        reinterpret_cast<unsigned*>(sums_));
    check(cudaEventRecord(start_, stream_));
    if (geometry.block[0] > 0) check(launch_(geometry, stream_));
    check(cudaEventRecord(stop_, stream_));
    *open = 1;
    float milliseconds = 0;
    if (wait()) check(cudaEventElapsedTime(&milliseconds, start_, stop_));
    const double result = milliseconds;
    answer(&result, sizeof result);
  }

  void read(const Request& request) {
    const Kept& kept = kept_[request.index];
    const bool of_the_copy = request.order == Order::read_copy;
    answer_.assign(request.count, 0);
    check(cudaMemcpyAsync(answer_.data(),
                          (of_the_copy ? copy_ + kept.offset : kept.memory()) + request.offset,
                          request.count, cudaMemcpyDefault, stream_));
    wait();
  }

  void release() {
    if (stream_ == nullptr) return;
    for (Kept& kept : kept_) kept.is_blank = false;
    restore();
    // The program may be given this memory next, and must find the same there in every build.
    fill_shared(0);
    if (copy_ != nullptr) fill(copy_, 0, copy_bytes_);
    if (sums_ != nullptr)
      cudaMemsetAsync(sums_, 0, (kept_.size() + 1) * sizeof(Fingerprint), stream_);
    wait();
    copy_is_on_host_ ? cudaFreeHost(copy_) : cudaFree(copy_);
    cudaFree(sums_);
    cudaFree(zeros_);
    cudaFreeHost(gate_);
    cudaEventDestroy(start_);
    cudaEventDestroy(stop_);
    cudaStreamDestroy(stream_);
  }

  int socket_;
  const Launch& launch_;
  size_t own_shared_;
  std::vector<Region> (*list_regions_)();
  Status status_ = Status::done;
  std::vector<char> answer_;

  std::vector<Kept> kept_;
  char* copy_ = nullptr;
  size_t copy_bytes_ = 0;
  bool copy_is_on_host_ = false;
  std::uint64_t of_the_copy_ = 0;

  cudaStream_t stream_ = nullptr;
  cudaEvent_t start_ = nullptr;
  cudaEvent_t stop_ = nullptr;
  unsigned most_blocks_ = 1;
  int most_shared_bytes_ = 0;
  int* gate_ = nullptr;
  uint4* zeros_ = nullptr;
  size_t zero_bytes_ = 0;
  bool zeros_are_set_ = false;
  unsigned long long* sums_ = nullptr;
};

}  // namespace cudakit::lab::agent
