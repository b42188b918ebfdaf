#include "array/statistics/short_lines.hpp"

#include <bit>

#include "array/statistics/quantiles.hpp"

namespace cudakit {
namespace {

using enum LineTotals::Field;

class Line {
 public:
  Line(const ShortLines& lines, const LineTotals& totals, std::size_t index)
      : lines_(lines), totals_(totals), index_(index) {}

  [[nodiscard]] Answer answer(Reduction reduction) const {
    using enum Reduction;
    const double special = at(non_finite);
    switch (reduction) {
      case sum:
        if (!is_float(lines_.dtype))
          return Answer::whole(as_integer(at(LineTotals::sum)) +
                               as_integer(at(LineTotals::sum + 1)));
        return {.real = special != 0 ? special : at(LineTotals::sum) + at(LineTotals::sum + 1)};
      case Reduction::mean: return {.real = this->mean()};
      case min: return element(at(lowest));
      case max: return element(-at(negated_highest));
      case argmin: return place(lowest_at);
      case argmax: return place(highest_at);
      case count: return Answer::whole(used());
      case nans: return Answer::whole(as_integer(at(LineTotals::nans)));
      case infs: return Answer::whole(as_integer(at(LineTotals::infs)));
      case variance: return {.real = special != 0 ? std::nan("") : dispersion().variance()};
      case standard_deviation:
        return {.real = special != 0 ? std::nan("") : dispersion().standard_deviation()};
      case norm:
        if (special != 0) return {.real = has_nan() ? std::nan("") : HUGE_VAL};
        return {.real = exact(squares, LineTotals::square_parts).root()};
      case median: break;
    }
    return {};
  }

  [[nodiscard]] double mean() const {
    if (at(non_finite) != 0) return at(non_finite);
    return at(sum + 1) == 0 ? at(sum) / static_cast<double>(used()) : mean_of_two_parts();
  }

  [[nodiscard]] std::uint64_t used() const {
    return lines_.length - (lines_.skip_nan ? static_cast<std::uint64_t>(at(LineTotals::nans)) : 0);
  }

 private:
  static __int128_t as_integer(double whole) {
    return std::fabs(whole) < 0x1p63 ? static_cast<std::int64_t>(whole)
                                     : static_cast<__int128_t>(whole);
  }

  [[nodiscard]] double at(int field) const { return totals_.at(field, index_); }
  [[nodiscard]] bool has_nan() const { return !lines_.skip_nan && at(LineTotals::nans) != 0; }

  [[nodiscard]] Dyadic exact(int first, int parts) const {
    Dyadic total;
    for (int field = first; field < first + parts; ++field) {
      if (at(field) != 0) total += Dyadic::of(at(field));
    }
    return total;
  }

  [[nodiscard]] Dispersion dispersion() const {
    return {exact(LineTotals::sum, LineTotals::sum_parts), exact(squares, LineTotals::square_parts),
            used(), lines_.ddof};
  }

  [[nodiscard]] double mean_of_two_parts() const {
    const double high = at(LineTotals::sum);
    const double low = at(LineTotals::sum + 1);
    const auto n = static_cast<double>(used());
    if (std::fabs(high) > 0x1p-900 && std::fabs(low) < std::fabs(high) * 0x1p-10) {
      if (std::has_single_bit(used())) return (high + low) / n;
      // The correction is good to 50 bits, which settles the rounding unless it is near a tie.
      const double quotient = high / n;
      const double correction = (std::fma(-quotient, n, high) + low) / n;
      const double nearest = quotient + correction * (1 + 0x1p-48);
      if (nearest == quotient + correction * (1 - 0x1p-48)) return nearest;
    }
    return exact(LineTotals::sum, LineTotals::sum_parts).rounded(used());
  }

  [[nodiscard]] Answer element(double value) const {
    if (!is_float(lines_.dtype)) return Answer::whole(as_integer(value));
    return {.real = has_nan() ? std::nan("") : value};
  }

  [[nodiscard]] Answer place(int field) const {
    return Answer::whole(as_integer(at(has_nan() ? nan_at : field)) - 1);
  }

  const ShortLines& lines_;
  const LineTotals& totals_;
  std::size_t index_;
};

}  // namespace

void ShortLines::answer(Reduction reduction, const LineTotals& totals,
                        std::span<Answer> answers) const {
  const bool needs_a_value = operation_of(reduction).needs_a_value;
  for (std::size_t k = 0; k < answers.size(); ++k) {
    if (totals.at(lost, k) != 0) continue;
    const Line line(*this, totals, k);
    if (needs_a_value && line.used() == 0) {
      answers[k] = {.real = std::nan("")};
    } else if (reduction == Reduction::mean) {  // The commonest, which is quicker than the call.
      answers[k] = {.real = line.mean()};
    } else {
      answers[k] = line.answer(reduction);
    }
  }
}

void ShortLines::find_quantiles(const void* values, std::span<const double> percents,
                                std::span<const std::span<Answer>> answers) const {
  std::vector<std::uint64_t> keys(length);
  const std::vector<std::uint64_t> ranks_of_all = ranks_for(percents, length);
  for (std::size_t line = 0; line < answers[0].size(); ++line) {
    std::size_t n = 0;
    with_type(dtype, [&]<class T>(T) {
      for (const T value : std::span(static_cast<const T*>(values) + line * length, length)) {
        keys[n] = radix_key(value);
        n += is_nan(value) ? 0U : 1U;
      }
    });
    if (n == 0 || (n < length && !skip_nan)) {
      for (const std::span<Answer> row : answers) row[line] = {.real = std::nan("")};
      continue;
    }
    if (n == length) {
      place_ranks(keys, ranks_of_all);
    } else {
      place_ranks(std::span(keys).first(n), ranks_for(percents, n));
    }
    for (std::size_t k = 0; k < percents.size(); ++k) {
      const Between between(percents[k], n);
      answers[k][line] = {.real = between.interpolate(value_of_key(keys[between.below], dtype),
                                                      value_of_key(keys[between.above], dtype))};
    }
  }
}

}  // namespace cudakit
