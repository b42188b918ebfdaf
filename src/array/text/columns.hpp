// Which of a table's columns are read.
#pragma once

#include "array/text/layout.hpp"

namespace cudakit::text {

/// Sets the layout's columns, their names, and its widths.
void select_columns(const Sample& sample, const Heading& heading, const TextOptions& options,
                    Layout& layout);

/// Puts the layout's columns in that order of names. Fails unless they are the same names.
void pair_columns(const std::vector<std::string>& order, Layout& layout);

}  // namespace cudakit::text
