// What goes to stdout.
#pragma once

#include <string>

#include "report/sweep_text.hpp"

namespace cudakit::cli {

constexpr int exit_wrong_result = 4;

void print(const std::string& text);
/// As they are: any text of the user's in them must have been escaped.
void print(const Lines& lines);

/// Colour only on a terminal, and not under $NO_COLOR; block characters only there, in UTF-8.
Style style_of(int descriptor);

}  // namespace cudakit::cli
