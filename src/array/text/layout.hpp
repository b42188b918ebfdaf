// Works out from a table's first rows how it is written. Where they allow two readings, it fails.
#pragma once

#include <string>
#include <vector>

#include "array/text/heading.hpp"
#include "array/text/numbers.hpp"
#include "array/text/sample.hpp"

namespace cudakit::text {

struct Layout {
  std::string_view body;  ///< From below the heading.
  char delimiter = no_delimiter;
  Notation notation{};
  std::size_t width = 1;                ///< Any further cells must be empty.
  std::size_t least_width = 1;          ///< A row may leave out the cells after these.
  std::vector<std::size_t> columns{0};  ///< Those that are read, in the order of their values.
  std::vector<std::string> names{};     ///< Of those, if they were asked for.
  /// Columns that were empty in the first rows, and so are not among all those of numbers.
  std::vector<std::size_t> watched{};
  bool has_header = false;
  bool has_labels = false;  ///< Some column holds no numbers.
  /// The first column holds labels, so a line that starts with # could be a row.
  bool comments_are_doubtful = false;
  std::vector<Note> notes{};  ///< On the rows that were passed over.
};

/// Where all columns are taken, those of a header come in the `order` of another table's, if given.
Layout find_layout(const Passage& passage, RowRules rules, const TextOptions& options,
                   const std::vector<std::string>& order = {});

}  // namespace cudakit::text
