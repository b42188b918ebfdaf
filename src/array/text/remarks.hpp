// What the user should hear of in rows that could be read.
#pragma once

#include <map>
#include <set>
#include <string>

#include "array/text/numbers.hpp"
#include "array/text/passage.hpp"
#include "array/text/rows.hpp"
#include "base/log.hpp"

namespace cudakit::text {

/// The first cells or rows of each kind that one thread has met. A series is a column that is
/// read apart, or else 0 for them all.
struct Remarks {
  std::string_view rounded_integer{};
  std::set<std::size_t> rounded_series{};
  std::string_view out_of_range{};
  std::string_view bare_brackets{};           ///< With no currency to show that they mean a debit.
  std::map<std::size_t, Cells> currencies{};  ///< The first amount, and one with another sign.

  /// For a `value` so large that its type lacks some of the integers. `plain` spells it.
  void note_large(std::size_t series, std::string_view cell, std::string_view plain, double value);
  void note_amount(std::size_t series, std::string_view cell);
};

/// Turns one file's remarks, in the order of its rows, into errors and a few warnings.
class RemarkReporter {
 public:
  RemarkReporter(std::string name, Log& log) : name_(std::move(name)), log_(log) {}

  /// Fails at a second currency in a series, at a number that the type cannot hold, and at an
  /// integer that it rounds, unless it `is_given` by the user.
  void take(const Remarks& remarks, const Passage& passage, DType dtype, bool is_given);

 private:
  void warn_once(bool& said, std::string_view cell, const Passage& passage, std::string_view what);

  std::string name_;
  Log& log_;
  bool said_rounded_ = false;
  bool said_brackets_ = false;
  std::map<std::size_t, std::string> currencies_;
};

}  // namespace cudakit::text
