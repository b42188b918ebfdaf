#pragma once

#include <string>

namespace cudakit {

/// Each value is its ANSI code.
enum class Ink { bold = 1, red = 31, green = 32, cyan = 36 };

/// What the place that text is printed to can show.
struct Style {
  bool unicode = false;
  bool colour = false;

  [[nodiscard]] std::string paint(const std::string& text, Ink ink) const {
    return colour ? "\x1b[" + std::to_string(static_cast<int>(ink)) + "m" + text + "\x1b[0m" : text;
  }
};

}  // namespace cudakit
