// Text and pipes, for a job that reads its input more than once.
#include <algorithm>
#include <utility>

#include "array/io/source.hpp"
#include "array/io/value_store.hpp"

namespace cudakit {
namespace {

class RecordedSource final : public Source {
 public:
  RecordedSource(std::unique_ptr<Source> live, std::uint64_t memory)
      : Source(live->name(), live->outline()),
        live_(std::move(live)),
        values_(outline_.dtype, memory),
        gaps_(memory / 8 + 1) {
    column_names_ = live_->column_names();
    column_types_ = live_->column_types();
  }

  /// Gaps are handed on in order.
  [[nodiscard]] bool is_sequential() const override { return live_ || has_gaps(); }
  [[nodiscard]] bool has_gaps() const override { return gaps_.size() > 0; }

  std::size_t read(std::uint64_t first, std::size_t count, std::uint8_t* into) override {
    if (live_) return record(first, count, into);
    count = std::min<std::uint64_t>(count, values_.size() - first);
    values_.read(first, count, into);
    if (has_gaps()) replay_gaps(first, count);
    return count;
  }

  Gaps take_gaps() override { return is_sequential() ? std::exchange(latest_gaps_, {}) : Gaps{}; }

  [[nodiscard]] std::uint64_t expected_size() const override {
    return live_ ? live_->expected_size() : outline_.size();
  }

  void rewind() override {
    if (live_ && !is_read_) read_to_the_end(*this);
    live_.reset();
    outline_ = outline_.closed(values_.size());
    next_gap_ = 0;
  }

 private:
  std::size_t record(std::uint64_t first, std::size_t count, std::uint8_t* into) {
    is_read_ = true;
    count = live_->read(first, count, into);
    values_.append(into, count);
    latest_gaps_ = live_->take_gaps();
    Gaps places = latest_gaps_;
    for (std::size_t& place : places) place += first;
    gaps_.append({reinterpret_cast<const std::uint8_t*>(places.data()),
                  places.size() * sizeof(std::size_t)});
    return count;
  }

  void replay_gaps(std::uint64_t first, std::size_t count) {
    Gaps places(std::min<std::uint64_t>(count, gaps_.size() / sizeof(std::size_t) - next_gap_));
    gaps_.read(next_gap_ * sizeof(std::size_t), {reinterpret_cast<std::uint8_t*>(places.data()),
                                                 places.size() * sizeof(std::size_t)});
    places.erase(std::ranges::lower_bound(places, first + count), places.end());
    next_gap_ += places.size();
    for (std::size_t& place : places) place -= first;
    latest_gaps_ = std::move(places);
  }

  std::unique_ptr<Source> live_;
  bool is_read_ = false;  ///< Whoever starts to read it goes on to the end.
  ValueStore values_;
  Store gaps_;
  Gaps latest_gaps_;
  std::uint64_t next_gap_ = 0;
};

}  // namespace

std::uint64_t read_to_the_end(Source& source) {
  constexpr std::size_t step = 1 << 16;
  const Buffer discarded(step * size_of(source.outline().dtype));
  std::uint64_t n = 0;
  for (std::size_t found = step; found == step; n += found)
    found = source.read(n, step, discarded.data());
  return n;
}

std::unique_ptr<Source> recorded(std::unique_ptr<Source> source, std::uint64_t memory) {
  return std::make_unique<RecordedSource>(std::move(source), memory);
}

std::unique_ptr<Source> kept_whole(std::unique_ptr<Source> source, std::uint64_t memory) {
  source = recorded(std::move(source), memory);
  source->rewind();
  return source;
}

}  // namespace cudakit
