// Just enough of a C++ lexer to find declarations.
#pragma once

#include <string_view>
#include <vector>

namespace cudakit::lab {

/// Views into the source: a word or number, a literal, "::", or one mark.
using Tokens = std::vector<std::string_view>;

/// Something that gives a name a fixed value: a #define, or a constant outside any function.
struct Definition {
  std::string_view name;
  std::string_view value;  ///< A view into the source, which may be empty.
};

struct Lexed {
  Tokens tokens;  ///< Without comments, directives, or what `#if 0` hides.
  std::vector<Definition> macros;
};

Lexed lex(std::string_view source);

bool is_identifier(std::string_view token);

}  // namespace cudakit::lab
