// The memory that a user's kernel is called on: seeded buffers, each between two guard zones.
#pragma once

#include "lab/block_totals.hpp"
#include "lab/device/bench.hpp"
#include "lab/kernel/call.hpp"

namespace cudakit::lab {

/// What a launch left in one buffer.
struct Trace {
  kernels::Differences changed{};
  gpu::DeviceBuffer copy{};  ///< If it changed.
  double magnitude = 0;      ///< Of what it wrote.
  std::optional<BlockTotals> totals{};
};

using Traces = std::vector<Trace>;

/// What cudaLaunchKernel takes.
class Parameters {
 public:
  explicit Parameters(std::vector<AnyElement> values);
  Parameters(const Parameters&) = delete;  // The pointers lead into it.
  Parameters& operator=(const Parameters&) = delete;

  void** get() { return pointers_.data(); }

 private:
  std::vector<AnyElement> values_;
  std::vector<void*> pointers_;
};

class KernelBuffers {
 public:
  /// An unset tolerance depends on the type.
  KernelBuffers(const Bench& bench, const Call& call, const Size& size,
                std::optional<double> tolerance);

  /// Whether they are the very buffers that it would get.
  [[nodiscard]] bool suit(const Call& call) const;
  /// For a call that they suit or, with `places`, one whose buffers are those of them.
  [[nodiscard]] Parameters parameters(const Call& call,
                                      const std::vector<std::size_t>& places = {}) const;

  /// Fills the buffers and guard zones afresh. Buffer `varied` gets other values than usual.
  void seed(std::optional<std::size_t> varied = {}) const;
  /// As seed(), but the guard zones get values unlike any in the buffers.
  void seed_with_odd_guards() const;
  /// Empty if no guard zone has changed.
  [[nodiscard]] std::string find_stray_write(bool odd_guards) const;
  /// Of a launch of that many blocks; 0 if no buffer can have a value for each.
  [[nodiscard]] Traces trace(std::uint64_t blocks) const;

  /// Each names the first difference, or is empty. Two runs of one launch must agree everywhere.
  [[nodiscard]] std::string compare(const Traces& a, const Traces& b, bool may_pick) const;
  [[nodiscard]] std::string compare_runs(const Traces& a, const Traces& b) const;
  /// Of what is in the buffers now, with the files of --expect.
  [[nodiscard]] std::string compare_with_expected() const;
  /// From now on, allows for as much rounding as lies between two runs of one launch.
  void allow_for_noise(const Traces& a, const Traces& b);

  /// A buffer that stayed the same counts as read, once. One that changed counts as written, and as
  /// read too if `launch` leaves something else in it when it starts out different.
  [[nodiscard]] std::uint64_t estimate_traffic(const Traces& traces,
                                               const std::function<void()>& launch) const;
  /// Describes an output that `launch` writes only in part, or is empty.
  [[nodiscard]] std::string find_unwritten(const Traces& traces,
                                           const std::function<void()>& launch) const;

 private:
  struct Array {
    Argument argument;
    DType dtype;
    std::size_t count;  ///< Of fields.
    std::size_t guard;
    Generator generator;
    double tolerance;
    gpu::DeviceBuffer memory;
    gpu::DeviceBuffer input{};  ///< If the user said what it holds.
    gpu::DeviceBuffer expected{};

    [[nodiscard]] std::uint8_t* at(std::size_t field) const {
      return memory.data() + field * size_of(dtype);
    }
    [[nodiscard]] std::uint8_t* data() const { return at(guard); }
    [[nodiscard]] Generator generator_at(std::size_t field) const {
      return Operand{nullptr, generator}.from(field, dtype).generator;
    }
    [[nodiscard]] std::string name_at(std::size_t field) const;
  };

  [[nodiscard]] gpu::DeviceBuffer upload(const Buffer& values) const;
  /// Of the elements in [first, end) of `values`, from a sample.
  [[nodiscard]] double magnitude_of(const Array& array, const std::uint8_t* values,
                                    std::size_t first, std::size_t end) const;
  [[nodiscard]] kernels::Differences differences(std::size_t k, const Trace& a,
                                                 const Trace& b) const;

  const Bench& bench_;
  std::vector<Array> arrays_;
  bool tolerance_is_given_;
};

}  // namespace cudakit::lab
