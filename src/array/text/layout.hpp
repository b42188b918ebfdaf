// Works out from a table's first rows how it is written. Where they allow two readings, it fails.
#pragma once

#include <string>
#include <vector>

#include "array/text/numbers.hpp"
#include "array/text/passage.hpp"
#include "array/text/rows.hpp"
#include "base/errors.hpp"
#include "cudakit/vector.hpp"

namespace cudakit::text {

constexpr std::size_t sampled_rows = 1000;

struct Layout {
  std::string_view body;  ///< From the first row of data on.
  char delimiter = no_delimiter;
  Notation notation;
  std::size_t width = 1;  ///< Any further cells must be empty.
  std::size_t first_column = 0;
  std::size_t columns = 1;         ///< How many are read.
  std::vector<std::string> notes;  ///< On the rows that were passed over.
};

/// If `more_follows` the text, a row that may go on there is left out.
Layout find_layout(const Passage& text, bool more_follows, const TextOptions& options);

}  // namespace cudakit::text
