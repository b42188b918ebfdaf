// The memory that a user's kernel is called on: seeded buffers, each between two guard zones.
#pragma once

#include "lab/device/bench.hpp"
#include "lab/kernel/call.hpp"

namespace cudakit::lab {

/// What a launch left in one buffer.
struct Trace {
  kernels::Differences changed{};
  gpu::DeviceBuffer copy{};  ///< If it changed.
  /// Where it holds a value for each block, as a reduction leaves: their sum, least and greatest.
  std::optional<std::array<double, 3>> totals_of_blocks{};
};

using Traces = std::vector<Trace>;

class KernelBuffers {
 public:
  KernelBuffers(const Bench& bench, Call call, const Size& size);
  KernelBuffers(const KernelBuffers&) = delete;  // The parameters point into it.
  KernelBuffers& operator=(const KernelBuffers&) = delete;

  /// For cudaLaunchKernel.
  void** parameters() { return parameters_.data(); }

  /// Fills the buffers and guard zones afresh. Buffer `varied` gets other values than usual.
  void seed(std::optional<std::size_t> varied = {}) const;
  /// As seed(), but the guard zones get values unlike any in the buffers.
  void seed_with_odd_guards() const;
  /// Empty if no guard zone has changed.
  [[nodiscard]] std::string find_stray_write(bool odd_guards) const;
  /// Of a launch of that many blocks.
  [[nodiscard]] Traces trace(std::uint64_t blocks) const;
  /// Names the first difference, or is empty. An unset tolerance depends on the type.
  [[nodiscard]] std::string compare(const Traces& a, const Traces& b,
                                    std::optional<double> tolerance) const;

  /// A buffer that stayed the same counts as read, once. One that changed counts as written, and as
  /// read too if `launch` leaves something else in it when it starts out different.
  [[nodiscard]] std::uint64_t estimate_traffic(const Traces& traces,
                                               const std::function<void()>& launch) const;

 private:
  struct Array {
    std::string name;
    DType dtype;
    std::size_t fields;  ///< In each of the kernel's elements.
    std::size_t count;   ///< Of fields.
    std::size_t guard;
    Generator generator;
    gpu::DeviceBuffer memory;

    [[nodiscard]] std::uint8_t* at(std::size_t field) const {
      return memory.data() + field * size_of(dtype);
    }
    [[nodiscard]] Generator generator_at(std::size_t field) const {
      return Operand{nullptr, generator}.from(field, dtype).generator;
    }
  };

  [[nodiscard]] std::array<double, 3> totals_of(const Array& array, std::size_t count) const;

  const Bench& bench_;
  Call call_;
  std::vector<Array> arrays_;
  std::vector<void*> parameters_;
};

}  // namespace cudakit::lab
