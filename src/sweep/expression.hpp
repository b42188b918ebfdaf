// The arithmetic in a sweep's options. It is that of real numbers: 3/2 is 1.5.
#pragma once

#include <functional>

#include "sweep/source/tokens.hpp"
#include "sweep/sweep.hpp"

namespace cudakit::sweep {

/// Nothing for a name that has no value.
using NameLookup = std::function<std::optional<double>(const std::string& name)>;

/// `option` is how an error names it: "--grid". Only one thread may call these at a time.
double evaluate(const std::string& expression, const NameLookup& names, std::string_view option);
/// Rounded down, as C would have it. It is not negative.
std::uint64_t evaluate_count(const std::string& expression, const NameLookup& names,
                             std::string_view option);

/// The `settings`, and then those `definitions` that are plain arithmetic, and come out as in C.
NameLookup macros_in(std::vector<Setting> settings, std::vector<Definition> definitions);

/// bx, by and bz.
std::optional<double> side_of_block(const Sides& block, const std::string& name);

}  // namespace cudakit::sweep
