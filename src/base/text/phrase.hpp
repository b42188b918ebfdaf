// Formatting a message. In a format string, @max_pixels names that option. How it is spelt is the
// front end's business; the arguments, which may be users' text, are never searched for names.
#pragma once

// Before fmt 11 this was enough, and it compiles in half the time.
#include <fmt/core.h>
#if FMT_VERSION >= 110000
#include <fmt/format.h>
#endif

#include <string>
#include <string_view>

namespace cudakit {

using OptionSpelling = std::string (*)(std::string_view name);

/// For the whole process, before any work. By default a name is spelt as `max_pixels`.
void spell_options_with(OptionSpelling spelling);

/// The first that a format string names; empty if it names none.
std::string_view first_option_in(fmt::string_view format);

std::string phrase_from(fmt::string_view format, fmt::format_args arguments);

template <class... Args>
std::string phrase(fmt::format_string<Args...> format, Args&&... args) {
  return phrase_from(format, fmt::make_format_args(args...));
}

}  // namespace cudakit
