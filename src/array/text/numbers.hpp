// Numbers as people write them.
#pragma once

#include <optional>
#include <string_view>

namespace cudakit::text {

struct Notation {
  char decimal = '.';
  char thousands = '\0';  ///< None. If there is one, its groups must be of three digits.
};

/// Correctly rounded. Nothing unless the whole cell is one number.
template <class T>
std::optional<T> parse_number(std::string_view cell, Notation notation);

/// In any notation.
bool could_be_number(std::string_view cell);

}  // namespace cudakit::text
