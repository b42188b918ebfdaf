// Shorthands that throw cudakit::Error with a formatted message.
#pragma once

#include <cerrno>
#include <string_view>
#include <system_error>
#include <utility>

#include "base/text/phrase.hpp"
#include "cudakit/error.hpp"

namespace cudakit {

template <class... Args>
[[noreturn]] void fail(fmt::format_string<Args...> format, Args&&... args) {
  throw Error(ErrorKind::data, phrase(format, std::forward<Args>(args)...), nullptr,
              first_option_in(format));
}

template <class... Args>
[[noreturn]] void fail_usage(fmt::format_string<Args...> format, Args&&... args) {
  throw Error(ErrorKind::usage, phrase(format, std::forward<Args>(args)...), nullptr,
              first_option_in(format));
}

/// Reports a failed system call as "PATH: cannot ACTION: CAUSE".
[[noreturn]] inline void fail_system(std::string_view path, std::string_view action,
                                     int code = errno) {
  fail("{}: cannot {}: {}", path, action, std::generic_category().message(code));
}

}  // namespace cudakit
