// A function's keywords are its command's options, and go through the same definitions.
#pragma once

#include <nanobind/nanobind.h>

#include "cli/request.hpp"

namespace cudakit::python {

/// Takes the options of `command` that `accepted` names, each by its keyword or by the first word
/// of its group's title. True gives a flag, and False or None leaves an option out.
cli::Request read_keywords(std::string_view command,
                           std::initializer_list<std::string_view> accepted,
                           const nanobind::dict& keywords);

/// Runs `work`, whose errors name options as the command line does.
void with_keyword_errors(const std::function<void()>& work);

}  // namespace cudakit::python
