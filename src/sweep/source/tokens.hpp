// Just enough of a C++ lexer to find declarations.
#pragma once

#include <span>
#include <string_view>
#include <vector>

namespace cudakit::sweep {

/// Views into the source: a word or number, a literal, "::", or one mark.
using Tokens = std::vector<std::string_view>;

/// Something that gives a name a fixed value: a #define, or a constant outside any function.
struct Definition {
  std::string_view name;
  std::string_view value;  ///< A view into the source, which may be empty.
  bool is_macro = false;
};

struct Lexed {
  Tokens tokens;  ///< Without comments, directives, or what `#if 0` hides.
  std::vector<Definition> macros;
  Tokens includes;       ///< With their quotes or angle brackets.
  Tokens unroll_counts;  ///< What follows each #pragma unroll.
};

Lexed lex(std::string_view source);

bool is_identifier(std::string_view token);

using TokenRange = std::span<const std::string_view>;

bool has(TokenRange tokens, std::string_view token);
bool has_sequence(TokenRange tokens, const Tokens& sequence);

/// The place of what closes the bracket at `open`, or the end.
std::size_t closing(TokenRange tokens, std::size_t open, std::string_view close);
TokenRange inside(TokenRange tokens, std::size_t open, std::string_view close);

/// Of declarations, angle brackets count before an =. Elsewhere they may be shifts or comparisons.
enum class ListOf { declarations, values };
std::vector<TokenRange> split_at_commas(TokenRange tokens, ListOf kind = ListOf::declarations);

}  // namespace cudakit::sweep
