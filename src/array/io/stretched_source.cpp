// An array as NumPy broadcasts it to a larger shape.
#include <algorithm>

#include "array/io/source.hpp"

namespace cudakit {
namespace {

class StretchedSource final : public Source {
 public:
  StretchedSource(std::unique_ptr<Source> small, const Shape& shape)
      : Source(small->name(), {small->outline().dtype, shape}),
        small_(std::move(small)),
        size_(size_of(outline_.dtype)) {
    Shape own = small_->outline().shape;
    own.insert(own.begin(), shape.size() - own.size(), 1);
    std::uint64_t step = 1;
    std::uint64_t own_step = 1;
    for (std::size_t k = shape.size(); k-- > 0; step *= shape[k], own_step *= own[k]) {
      const bool repeats = own[k] == 1;
      if (shape[k] == 1) continue;
      if (!axes_.empty() && (axes_.back().own_step == 0) == repeats) {
        axes_.back().length *= shape[k];
      } else {
        axes_.push_back({shape[k], step, repeats ? 0 : own_step});
      }
    }
    if (axes_.empty()) axes_.push_back({1, 1, 1});
  }

  [[nodiscard]] bool is_sequential() const override { return false; }

  std::size_t read(std::uint64_t first, std::size_t count, std::uint8_t* into) override {
    if (count > 0) fill(axes_.size() - 1, 0, first, count, into);
    return count;
  }

 private:
  /// Neighbours that both repeat, or both do not, are one.
  struct Axis {
    std::uint64_t length;
    std::uint64_t step;
    std::uint64_t own_step;  ///< In the small array: 0 where it repeats.
  };

  /// Elements [first, first + count) of the part that axis `k` and those inside it span, which
  /// starts at `origin` of the small array.
  void fill(std::size_t k, std::uint64_t origin, std::uint64_t first, std::size_t count,
            std::uint8_t* into) {
    const Axis& axis = axes_[k];
    if (k == 0 && axis.own_step != 0) {
      small_->read(origin + first, count, into);
      return;
    }
    for (std::size_t done = 0; done < count;) {
      const std::uint64_t at = first + done;
      std::size_t taken = std::min<std::uint64_t>(count - done, axis.step - at % axis.step);
      if (axis.own_step == 0 && done >= axis.step) {
        // What is there already repeats, twice as much of it each time.
        const std::size_t periods = done / axis.step * axis.step;
        taken = std::min(count - done, periods);
        std::copy_n(into + (done - periods) * size_, taken * size_, into + done * size_);
      } else if (k == 0) {
        small_->read(origin, 1, into);
      } else {
        fill(k - 1, origin + at / axis.step * axis.own_step, at % axis.step, taken,
             into + done * size_);
      }
      done += taken;
    }
  }

  std::unique_ptr<Source> small_;
  std::size_t size_;
  std::vector<Axis> axes_;  ///< The innermost first.
};

}  // namespace

std::unique_ptr<Source> stretched(std::unique_ptr<Source> source, const Shape& shape) {
  return std::make_unique<StretchedSource>(std::move(source), shape);
}

}  // namespace cudakit
