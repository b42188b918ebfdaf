// Which of a table's columns are read.
#pragma once

#include "array/text/layout.hpp"

namespace cudakit::text {

/// Sets the layout's columns, their names, and its widths.
void select_columns(const Sample& sample, const Heading& heading, const TextOptions& options,
                    Layout& layout);

}  // namespace cudakit::text
