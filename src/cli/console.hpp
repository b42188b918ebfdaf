// What goes to stdout.
#pragma once

#include <string>

#include "report/style.hpp"
#include "report/table.hpp"

namespace cudakit::cli {

void print(const std::string& text);
/// As they are: any text of the user's in them must have been escaped.
void print(const Lines& lines);

/// The terminal's width, or 40 where it does not say.
std::size_t columns_of(int descriptor);

/// Colour only on a terminal, and not under $NO_COLOR; block characters only there, in UTF-8.
Style style_of(int descriptor);

}  // namespace cudakit::cli
