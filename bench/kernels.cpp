// The default kernels beside CUB, a device-to-device copy and NPP. Each sample flushes the L2
// cache, then times the work between two events, with launch latency kept out.
// Usage: bench_kernels [NPP_PEER.so]
#include <dlfcn.h>

#include "array/statistics/radix_selection.hpp"
#include "base/errors.hpp"
#include "base/threads/machine.hpp"
#include "contest.hpp"
#include "cub_peer.hpp"
#include "data.hpp"
#include "gpu/vector_lane.hpp"

namespace cudakit::bench {
namespace {

using namespace gpu;

constexpr std::size_t bytes = std::size_t{1} << 30;
constexpr int floats = bytes / sizeof(float);
constexpr int side = 16384;

class KernelBench {
 public:
  explicit KernelBench(void* npp) : npp_(npp) {
    fmt::print("{}, {:.0f} GB/s peak; 1 GiB an array, or {}x{} pixels\n", device_.name,
               device_.peak_bandwidth_gbs, side, side);
  }

  void elementwise() {
    upload(a_, random_values<float>(floats, Spread::uniform, 1, pool_));
    upload(b_, random_values<float>(floats, Spread::uniform, 2, pool_));
    const Launch add = launch_for(ElementwiseJob{.op = ElementOp::add, .n = floats});
    const Launch scale = launch_for(ElementwiseJob{.op = ElementOp::scale, .n = floats});
    auto* a = a_.as<float>();
    auto* b = b_.as<float>();
    auto* out = out_.as<float>();
    contest("add f32", {entrant("", 3 * bytes, [&] { add.elementwise(stream_, a, b, {}, out); }),
                        entrant("CUB", 3 * bytes,
                                [&] { check(cub_add(a, b, out, floats, stream_.get()), "add"); }),
                        copy(bytes)});
    contest("scale f32",
            {entrant("", 2 * bytes,
                     [&] { scale.elementwise(stream_, a, nullptr, {AnyElement::of(2.5F)}, out); }),
             entrant("CUB", 2 * bytes,
                     [&] { check(cub_scale(a, 2.5, out, floats, stream_.get()), "scale"); }),
             copy(bytes)});
  }

  template <class T>
  void sums() {
    constexpr int n = bytes / sizeof(T);
    for (const Spread spread : {Spread::uniform, Spread::normal, Spread::wide}) {
      upload(a_, random_values<T>(n, spread, 3, pool_));
      reduction(fmt::format("sum {} {}", name_of(dtype_of<T>), name_of(spread)),
                {.dtype = dtype_of<T>, .n = n},
                [&] { return cub_sum(scratch(), a_.as<T>(), out_.as<T>(), n, stream_.get()); });
    }
  }

  void extremes() {
    upload(a_, random_values<float>(floats, Spread::normal, 4, pool_));
    for (const auto& peer : {std::pair{"min f32", &cub_min}, {"max f32", &cub_max}}) {
      reduction(peer.first, {.n = floats, .keeps = keeping<Extremes>}, [&] {
        return peer.second(scratch(), a_.as<float>(), out_.as<float>(), floats, stream_.get());
      });
    }
  }

  void statistics() {
    const DeviceBuffer sorting(bytes + bytes / 4);
    for (const Spread spread : {Spread::uniform, Spread::normal}) {
      upload(a_, random_values<double>(floats / 2, spread, 5, pool_));
      moments<double>(spread);
      upload(a_, random_values<float>(floats, spread, 5, pool_));
      moments<float>(spread);
      contest(fmt::format("median f32 {}", name_of(spread)),
              {entrant("", bytes, [&] { find_median(); }), entrant("CUB sort", bytes, [&] {
                 check(cub_sort({sorting.data(), sorting.size()}, a_.as<float>(), out_.as<float>(),
                                floats, stream_.get()),
                       "sort");
               })});
    }
  }

  /// No peer has all of these, so a copy of as many bytes stands in.
  void every_type() {
    for (const TypeFacts& type : type_facts) {
      if (type.dtype == DType::boolean) continue;
      const std::size_t n = bytes / type.size;
      generate(device_, stream_, {.state = 1}, type.dtype, a_.data(), n);
      generate(device_, stream_, {.state = 2}, type.dtype, b_.data(), n);
      const Launch add = launch_for(ElementwiseJob{.dtype = type.dtype, .n = n});
      const kernels::ElementwiseSettings settings{.first_overflow =
                                                      totals_.as<unsigned long long>()};
      contest(
          fmt::format("add {}", type.name),
          {entrant("", 3 * bytes,
                   [&] { add.elementwise(stream_, a_.data(), b_.data(), settings, out_.data()); }),
           copy(bytes)});
      const Launch scale = launch_for(ElementwiseJob{ElementOp::scale, type.dtype, n});
      kernels::ElementwiseSettings doubling = settings;
      doubling.scalar =
          with_type(type.dtype, []<class T>(T) { return AnyElement::of(cast<T>(2)); });
      contest(
          fmt::format("scale {}", type.name),
          {entrant("", 2 * bytes,
                   [&] { scale.elementwise(stream_, a_.data(), nullptr, doubling, out_.data()); }),
           copy(bytes)});
      for (const auto& [title, keeps] :
           {std::pair{"sum", keeping<ExactSum>},
            {"argmin", keeping<Places>},
            {"all six", keeping<ExactSum, Extremes, Places>},
            {"mean,std,min,max", keeping<ExactSum, ExactSquares, Extremes>}}) {
        const Launch launch = launch_for(ReduceJob{type.dtype, n, {}, keeps});
        contest(
            fmt::format("{} {}", title, type.name),
            {entrant("", bytes,
                     [&] { launch.reduce(stream_, a_.data(), out_.data(), totals_.as<Totals>()); }),
             copy(bytes / 2)});
      }
    }
  }

  void brighten(unsigned channels) {
    const Buffer noise(bytes);  // The worst case for look-ups in shared memory.
    for (std::size_t i = 0; i < bytes / 8; ++i) noise.as<std::uint64_t>()[i] = random_bits(5, i);
    upload(a_, noise);
    const ToneTable table({.factor = 1.2}, 8);
    stream_.copy(b_.data(), table.entries(), 256);
    stream_.fill(totals_.data(), 0, totals_.size());
    const ToneJob job{.shape = {side, side, channels}, .table = &table};
    const Launch launch = launch_for(job);
    const kernels::DeviceTone tone{b_.data(), table.kept(), totals_.as<unsigned long long>()};

    std::vector entrants{entrant("", job.bytes_moved(),
                                 [&] { launch.brighten(stream_, a_.data(), out_.data(), tone); }),
                         copy(job.samples())};
    for (const char* name : {"npp_multiply", "npp_look_up"}) {
      using Peer = int (*)(const void*, void*, int, unsigned, const void*, cudaStream_t);
      if (npp_ == nullptr) break;
      entrants.push_back(entrant(
          name, job.bytes_moved(), [=, this, peer = reinterpret_cast<Peer>(dlsym(npp_, name))] {
            const int status =
                peer(a_.data(), out_.data(), side, channels, b_.data(), stream_.get());
            if (status != 0) fail("{} failed with status {}", name, status);
          }));
    }
    contest(channels == 3 ? "brighten RGB" : "brighten RGBA", entrants);
  }

  void histogram() {
    const Buffer noise(bytes);
    for (std::size_t i = 0; i < bytes / 8; ++i) noise.as<std::uint64_t>()[i] = random_bits(5, i);
    upload(a_, noise);
    for (const char* kind : {"noise", "flat"}) {
      for (const auto& [channels, depth] : {std::pair{3U, 8U}, {4U, 8U}, {1U, 8U}, {3U, 16U}}) {
        const HistogramJob job{nullptr, {side, side * 8 / depth, channels}, depth};
        const Launch launch = launch_for(job);
        contest(
            fmt::format("histogram {}x{} {}", channels, depth, kind),
            {entrant("", job.bytes_moved(),
                     [&] { launch.histogram(stream_, a_.data(), b_.as<unsigned long long>()); }),
             copy(job.bytes_moved() / 2)});
      }
      stream_.fill(a_.data(), 200, bytes);
    }
  }

 private:
  template <class Job>
  [[nodiscard]] Launch launch_for(const Job& job) const {
    return {device_, problem_of(job), Options{}};
  }

  [[nodiscard]] CubScratch scratch() const { return {b_.data(), b_.size()}; }

  void upload(const DeviceBuffer& to, const Buffer& from) const {
    stream_.copy(to.data(), from.data(), from.size());
    stream_.wait();
  }

  Entrant entrant(const char* name, std::uint64_t moved, const std::function<void()>& enqueue) {
    return {name, static_cast<double>(moved), [this, enqueue] {
              stream_.fill(cache_flush_.data(), 0, cache_flush_.size());
              timer_.start(stream_);
              enqueue();
              return timer_.stop(stream_);
            }};
  }

  Entrant copy(std::size_t size) {
    return entrant("copy", 2 * size, [this, size] { stream_.copy(out_.data(), a_.data(), size); });
  }

  void reduction(const std::string& title, const ReduceJob& job,
                 const std::function<cudaError_t()>& cub) {
    const Launch launch = launch_for(job);
    contest(title,
            {entrant("", bytes,
                     [&] { launch.reduce(stream_, a_.data(), out_.data(), totals_.as<Totals>()); }),
             entrant("CUB", bytes, [&] { check(cub(), "reduce"); })});
  }

  template <class T>
  void moments(Spread spread) {
    constexpr int n = bytes / sizeof(T);
    reduction(fmt::format("mean,std,min,max {} {}", name_of(dtype_of<T>), name_of(spread)),
              {.dtype = dtype_of<T>, .n = n, .keeps = keeping<ExactSum, ExactSquares, Extremes>},
              [&] { return cub_sum(scratch(), a_.as<T>(), out_.as<T>(), n, stream_.get()); });
  }

  /// As the library does it, so the host's work between the passes is timed too.
  void find_median() {
    const std::array percents{50.0};
    RadixSelection selection(DType::f32, percents, RadixSelection::Limits::choose(true, floats, 1),
                             floats, 1);
    Report report;
    stream_.wait();
    while (!selection.is_done()) {
      lane_.run(selection.job_for({DType::f32, floats, {a_.data(), {}, true}}, 0), report);
      if (!selection.end_pass()) fail("the passes of a selection disagree");
    }
  }

  void* npp_;
  Properties device_ = properties_of(0);
  ThreadPool pool_{usable_cores()};
  Stream stream_;
  KernelTimer timer_;
  Options options_;
  Winners winners_;
  VectorLane lane_{device_, options_, winners_, false};
  DeviceBuffer a_{bytes};
  DeviceBuffer b_{bytes};
  DeviceBuffer out_{bytes};
  DeviceBuffer totals_{sizeof(Totals)};
  DeviceBuffer cache_flush_{2 * device_.l2_bytes};
};

}  // namespace
}  // namespace cudakit::bench

int main(int count, char** arguments) try {
  void* npp = count > 1 ? dlopen(arguments[1], RTLD_NOW) : nullptr;
  if (count > 1 && npp == nullptr) cudakit::fail("{}", dlerror());
  cudakit::bench::KernelBench bench(npp);
  bench.elementwise();
  bench.sums<float>();
  bench.sums<double>();
  bench.extremes();
  bench.statistics();
  bench.brighten(3);
  bench.brighten(4);
  bench.histogram();
  bench.every_type();
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "bench_kernels: %s\n", error.what());
  return 1;
}
