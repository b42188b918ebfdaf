// Which of a table's first rows are titles, which is its header, and where its data starts.
#pragma once

#include <optional>
#include <string>

#include "array/text/sample.hpp"

namespace cudakit::text {

struct Note {
  std::string text;
  bool is_a_guess;
};

struct Heading {
  std::size_t rows = 0;  ///< Of the sample, above the data.
  std::optional<Cells> names{};
  std::vector<Note> notes{};  ///< On each row that is passed over.
};

/// Whether a header's cell is what --column asks for.
bool is_called(std::string_view cell, std::string_view wanted);

/// The sample has a row at least.
Heading find_heading(const Passage& passage, const Sample& sample, const TextOptions& options);

}  // namespace cudakit::text
