// Numbers as the shortest text that reads back exactly.
#pragma once

#include <string>

#include "ops/reductions.hpp"

namespace cudakit {

/// Appends elements [first, first + count) of an array, which `values` points into at `first`. A
/// line ends after every `columns` of them.
void append_as_text(std::string& text, const void* values, DType dtype, std::uint64_t first,
                    std::size_t count, std::uint64_t columns = 1, char separator = ' ');

std::string format_element(const void* value, DType dtype);

/// A real number is taken to be of type `dtype`.
std::string format_answer(const Answer& answer, DType dtype);

/// `dtype` is that of the elements that were reduced.
Value reported_value(const Statistic& statistic, const Answer& answer, DType dtype);

}  // namespace cudakit
