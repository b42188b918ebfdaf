// Works out from a table's first rows how it is written. Where they allow two readings, it fails.
#pragma once

#include <string>
#include <vector>

#include "array/text/numbers.hpp"
#include "array/text/rows.hpp"
#include "base/errors.hpp"
#include "cudakit/vector.hpp"

namespace cudakit::text {

struct Layout {
  std::string_view body;  ///< From the first row of data on.
  char delimiter = no_delimiter;
  Notation notation;
  std::size_t width = 1;  ///< Any further cells must be empty.
  std::size_t first_column = 0;
  std::size_t columns = 1;         ///< How many are read.
  std::vector<std::string> notes;  ///< On the rows that were passed over.
};

Layout find_layout(std::string_view text, const TextOptions& options);

/// Throws "line N: 'PART' PROBLEM". `part` is a view into `text`.
[[noreturn]] void fail_at(std::string_view text, std::string_view part, std::string_view problem);

}  // namespace cudakit::text
