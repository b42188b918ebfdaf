#pragma once

#include <string>

#include "cudakit/report.hpp"

namespace cudakit::plot {

/// One below another, beyond which a picture is of no use.
constexpr std::size_t most_distributions = 32;
constexpr unsigned distribution_bins = 100;

/// A histogram for each result that has a distribution, with the quantiles among its values.
std::string distribution_svg(const Report& report);

}  // namespace cudakit::plot
