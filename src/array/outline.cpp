#include "array/outline.hpp"

#include <algorithm>
#include <functional>
#include <numeric>

#include "base/text/phrase.hpp"
#include "base/text/text.hpp"

namespace cudakit {

std::uint64_t Outline::size() const {
  return std::accumulate(shape.begin(), shape.end(), std::uint64_t{1}, std::multiplies());
}

Outline Outline::closed(std::uint64_t n) const {
  if (!open_ended) return *this;
  Outline whole{dtype, shape};
  whole.shape[0] = 1;
  whole.shape[0] = n / whole.size();
  return whole;
}

std::string format_shape(const Outline& outline) {
  std::vector<std::string> lengths;
  lengths.reserve(outline.shape.size());
  for (const std::uint64_t length : outline.shape) lengths.push_back(std::to_string(length));
  if (outline.open_ended) lengths[0] = "?";
  return fmt::format("({}{})", join(lengths, ", "), lengths.size() == 1 ? "," : "");
}

bool is_addressable(const Shape& shape) {
  std::int64_t bytes = sizeof(double);
  return std::ranges::count(shape, 0) > 0 || std::ranges::none_of(shape, [&](std::uint64_t length) {
           return __builtin_mul_overflow(bytes, length, &bytes);
         });
}

std::optional<Shape> broadcast_shape(Shape a, Shape b) {
  if (a.size() < b.size()) std::swap(a, b);
  b.insert(b.begin(), a.size() - b.size(), 1);
  for (std::size_t k = 0; k < a.size(); ++k) {
    if (a[k] == 1) a[k] = b[k];
    if (b[k] != 1 && b[k] != a[k]) return std::nullopt;
  }
  return a;
}

bool may_share_shape(const Outline& a, const Outline& b) {
  if (a.shape.size() != b.shape.size()) return false;
  const int first_known = a.open_ended || b.open_ended ? 1 : 0;
  return std::equal(a.shape.begin() + first_known, a.shape.end(), b.shape.begin() + first_known);
}

}  // namespace cudakit
