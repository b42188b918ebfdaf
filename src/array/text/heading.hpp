// Which of a table's first rows are titles, which is its header, and where its data starts.
#pragma once

#include <optional>
#include <string>

#include "array/text/sample.hpp"

namespace cudakit::text {

struct Heading {
  std::size_t rows = 0;  ///< Of the sample, above the data.
  std::optional<Cells> names{};
  std::vector<std::string> notes{};  ///< On each row that is passed over.
};

/// The sample has a row at least.
Heading find_heading(const Passage& passage, const Sample& sample, const TextOptions& options);

}  // namespace cudakit::text
