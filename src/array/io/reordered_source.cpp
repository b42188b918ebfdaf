// A file in Fortran order, read in C order. It goes a slab at a time: a box with the first few
// indices fixed, a range of the next, and all of the rest. A slab is one stretch of the C order,
// and is gathered by walking the file forwards.
#include <algorithm>

#include "array/io/source.hpp"

namespace cudakit {
namespace {

/// Reading over a gap this short costs less than another system call.
constexpr std::size_t short_gap_bytes = 4096;
constexpr std::size_t window_bytes = 1 << 18;

struct Axis {
  std::uint64_t length;
  std::uint64_t file_stride;
  std::uint64_t slab_stride;
};

/// Steps through a box in the order of the file.
class Walk {
 public:
  Walk(const std::vector<Axis>& axes, std::uint64_t corner, std::uint64_t steps)
      : in_file(corner), axes_(axes) {
    for (const Axis& axis : axes) {
      index_.push_back(steps % axis.length);
      steps /= axis.length;
      in_file += index_.back() * axis.file_stride;
      in_slab += index_.back() * axis.slab_stride;
    }
  }

  [[nodiscard]] std::uint64_t left_on_first_axis() const { return axes_[0].length - index_[0]; }

  /// No further than the end of the first axis.
  void advance(std::uint64_t steps) {
    for (std::size_t k = 0; k < axes_.size(); ++k, steps = 1) {
      const Axis& axis = axes_[k];
      index_[k] += steps;
      in_file += steps * axis.file_stride;
      in_slab += steps * axis.slab_stride;
      if (index_[k] < axis.length) return;
      in_file -= axis.length * axis.file_stride;
      in_slab -= axis.length * axis.slab_stride;
      index_[k] = 0;
    }
  }

  std::uint64_t in_file;
  std::uint64_t in_slab = 0;

 private:
  const std::vector<Axis>& axes_;
  Shape index_;
};

class ReorderedSource final : public Source {
 public:
  ReorderedSource(std::unique_ptr<Source> stored, ThreadPool& pool, std::size_t slab_bytes)
      : Source(stored->name(), {stored->outline().dtype, stored->outline().shape}),
        stored_(std::move(stored)),
        pool_(pool),
        size_(size_of(outline_.dtype)),
        slab_(std::min<std::uint64_t>(slab_bytes / size_, outline_.size()) * size_) {
    std::uint64_t before = 1;
    for (const std::uint64_t length : outline_.shape) {
      axes_.push_back({length, before, outline_.size() / before / length});
      before *= length;
    }
  }

  [[nodiscard]] bool is_sequential() const override { return true; }

  std::size_t read(std::uint64_t first, std::size_t count, std::uint8_t* into) override {
    count = std::min<std::uint64_t>(count, outline_.size() - first);
    for (std::uint64_t at = first; at < first + count;) {
      if (at == slab_end_) load_next_slab();
      const std::size_t taken = std::min(first + count, slab_end_) - at;
      into = std::copy_n(slab_.data() + (at - slab_start_) * size_, taken * size_, into);
      at += taken;
    }
    return count;
  }

 private:
  void load_next_slab() {
    const std::uint64_t room = slab_.size() / size_;
    const auto index_on = [&](const Axis& axis) {
      return slab_end_ / axis.slab_stride % axis.length;
    };
    std::uint64_t corner = 0;
    for (const Axis& axis : axes_) corner += index_on(axis) * axis.file_stride;
    std::vector<Axis> box(
        std::ranges::find_if(axes_, [&](const Axis& axis) { return axis.slab_stride <= room; }),
        axes_.end());
    box[0].length = std::min(box[0].length - index_on(box[0]), room / box[0].slab_stride);

    const std::uint64_t count = box[0].length * box[0].slab_stride;
    pool_.for_ranges(count, window_bytes, [&](std::size_t first, std::size_t steps) {
      with_type(outline_.dtype, [&]<class T>(T) { gather<T>(box, {box, corner, first}, steps); });
    });
    slab_start_ = slab_end_;
    slab_end_ += count;
  }

  /// How many elements to read at once: as far as the first long gap between those that are wanted.
  [[nodiscard]] std::size_t reach_in(const std::vector<Axis>& box) const {
    std::uint64_t reach = 1;
    for (const Axis& axis : box) {
      if (axis.length > 1 && (axis.file_stride - reach) * size_ > short_gap_bytes) break;
      reach += (axis.length - 1) * axis.file_stride;
    }
    return std::min<std::uint64_t>(reach, window_bytes / size_);
  }

  template <class T>
  void gather(const std::vector<Axis>& box, Walk walk, std::uint64_t steps) const {
    const Buffer window(reach_in(box) * size_);
    const Axis axis = box[0];
    std::uint64_t start = 0;
    std::uint64_t end = 0;
    while (steps > 0) {
      if (walk.in_file >= end) {
        start = walk.in_file;
        end = start + stored_->read(start, window.size() / size_, window.data());
      }
      const std::uint64_t run = std::min(
          {steps, walk.left_on_first_axis(), divide_up(end - walk.in_file, axis.file_stride)});
      const T* from = window.as<T>() + (walk.in_file - start);
      T* to = slab_.as<T>() + walk.in_slab;
      for (std::uint64_t i = 0; i < run; ++i) to[i * axis.slab_stride] = from[i * axis.file_stride];
      walk.advance(run);
      steps -= run;
    }
  }

  std::unique_ptr<Source> stored_;
  ThreadPool& pool_;
  std::size_t size_;
  std::vector<Axis> axes_;
  Buffer slab_;
  std::uint64_t slab_start_ = 0;
  std::uint64_t slab_end_ = 0;
};

}  // namespace

std::unique_ptr<Source> in_c_order(std::unique_ptr<Source> source, ThreadPool& pool,
                                   std::size_t slab_bytes) {
  return std::make_unique<ReorderedSource>(std::move(source), pool, slab_bytes);
}

}  // namespace cudakit
