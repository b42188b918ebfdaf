#include "pixel/resize.hpp"

#include <deque>
#include <mutex>
#include <numbers>
#include <numeric>

#include "image/pixels/edit.hpp"
#include "image/pixels/reference.hpp"

namespace cudakit::pixel {
namespace {

constexpr double lobes = 3;

double lanczos(double distance) {
  const double angle = std::numbers::pi * distance;
  if (std::abs(distance) >= lobes) return 0;
  return angle == 0 ? 1 : lobes * std::sin(angle) * std::sin(angle / lobes) / (angle * angle);
}

/// The source's pixels that make one of the result's, along one side.
struct Window {
  int first;
  std::vector<double> weights;

  /// At an edge the filter is cut off, and what is left of it is scaled to sum to 1.
  Window(std::size_t place, unsigned from, unsigned to) {
    const double scale = 1.0 * from / to;
    const double centre = (static_cast<double>(place) + 0.5) * scale;
    first = static_cast<int>(std::max(centre - lobes * scale + 0.5, 0.0));
    const auto end = static_cast<int>(std::min(centre + lobes * scale + 0.5, 1.0 * from));
    for (int k = first; k < end; ++k) weights.push_back(lanczos((k + 0.5 - centre) / scale));
    const double sum = std::accumulate(weights.begin(), weights.end(), 0.0);
    for (double& weight : weights) weight /= sum;
  }
};

/// Every window of one side, as the stage reads them.
struct Filter {
  unsigned from;
  unsigned to;
  unsigned stride = static_cast<unsigned>(std::min(2 * lobes * from / to + 2, 1.0 * from));
  std::vector<Terms> terms{};
  std::vector<float> weights{};
};

/// A folder's photos have few sizes, and a filter takes longer to make than a GPU takes to use it.
std::shared_ptr<const Filter> filter_for(unsigned from, unsigned to) {
  constexpr std::size_t most_kept = 8;
  constexpr unsigned longest_kept = 1 << 15;
  static std::mutex mutex;
  static std::deque<std::shared_ptr<const Filter>> kept;
  std::unique_lock lock(mutex);
  for (const auto& filter : kept) {
    if (filter->from == from && filter->to == to) return filter;
  }
  lock.unlock();
  const auto filter = std::make_shared<Filter>(Filter{from, to});
  filter->weights.resize(std::size_t{filter->stride} * to);
  for (std::size_t place = 0; place < to; ++place) {
    const Window window(place, from, to);
    filter->terms.push_back({window.first, window.first + static_cast<int>(window.weights.size())});
    std::ranges::transform(window.weights, &filter->weights[place * filter->stride],
                           [](double weight) { return static_cast<float>(weight); });
  }
  lock.lock();
  if (from <= longest_kept) kept.push_front(filter);
  if (kept.size() > most_kept) kept.pop_back();
  return filter;
}

using Sums = std::array<double, 4>;

/// One row of the result, before it is filtered across.
std::vector<Sums> filtered_down(const Pixels& in, const Window& rows) {
  const unsigned channels = in.shape.channels;
  std::vector<Sums> columns(in.shape.width);
  for (std::size_t k = 0; k < rows.weights.size(); ++k) {
    const std::size_t y = rows.first + k;
    for (std::size_t x = 0; x < columns.size(); ++x) {
      const double alpha = has_alpha(channels) ? in.at(x, y, channels - 1) : 1;
      for (unsigned c = 0; c < channels; ++c)
        columns[x][c] += rows.weights[k] * in.at(x, y, c) * (is_alpha(c, channels) ? 1 : alpha);
    }
  }
  return columns;
}

}  // namespace

bool Resize::plan(const Edit& edit, Step& step) {
  const ImageShape from = step.task.in.shape;
  const ImageShape to = step.task.out.shape = edit.resized.value_or(edit.delivery.shrunk(from));
  if (to == from) return false;
  const auto across = filter_for(from.width, to.width);
  const auto down = filter_for(from.height, to.height);
  step.set(Settings{across->stride, down->stride});
  step.refer(column_terms, across->terms);
  step.refer(column_weights, across->weights);
  step.refer(row_terms, down->terms);
  step.refer(row_weights, down->weights);
  step.storage = {across, down};
  return true;
}

std::string Resize::check(const Edit& /*edit*/, const Pixels& in, const Pixels& out) {
  const unsigned channels = in.shape.channels;
  std::vector<Window> windows;
  windows.reserve(out.shape.width);
  for (std::size_t x = 0; x < out.shape.width; ++x)
    windows.emplace_back(x, in.shape.width, out.shape.width);
  const double terms =
      1.0 * in.shape.width / out.shape.width + 1.0 * in.shape.height / out.shape.height;
  const double error = in.max_sample() * (1e-6 + 2e-7 * terms);
  std::vector<Sums> columns;
  return find_unexpected(out, [&](std::size_t x, std::size_t y) {
    if (x == 0) columns = filtered_down(in, Window(y, in.shape.height, out.shape.height));
    Sums sums{};
    for (std::size_t k = 0; k < windows[x].weights.size(); ++k) {
      for (unsigned c = 0; c < channels; ++c)
        sums[c] += windows[x].weights[k] * columns[windows[x].first + k][c];
    }
    std::array<Expected, 4> pixel{};
    for (unsigned c = 0; c < channels; ++c) pixel[c] = {sums[c] - error, sums[c] + error};
    // Under a faint alpha, a colour is the ratio of two small sums, and as uncertain as they are.
    for (unsigned c = 0; has_alpha(channels) && c + 1 < channels; ++c) {
      const double alpha = sums[channels - 1];
      const double doubt = 2 * error * in.max_sample() / alpha;
      pixel[c] = alpha < 0.5 - error   ? Expected{0, 0}
                 : alpha < 0.5 + error ? Expected{0, 1.0 * in.max_sample()}
                                       : Expected{sums[c] / alpha - doubt, sums[c] / alpha + doubt};
    }
    return pixel;
  });
}

}  // namespace cudakit::pixel
