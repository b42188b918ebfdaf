// The guesses at a table's punctuation.
#pragma once

#include "array/text/numbers.hpp"
#include "array/text/passage.hpp"
#include "array/text/rows.hpp"
#include "cudakit/vector.hpp"

namespace cudakit::text {

/// `rows` are the first rows of `text`, and not none.
char find_delimiter(const Passage& text, const std::vector<std::string_view>& rows,
                    const TextOptions& options);

/// The one notation that reads all of `cells`.
Notation find_notation(const Passage& text, const Cells& cells, char delimiter,
                       const TextOptions& options);

}  // namespace cudakit::text
