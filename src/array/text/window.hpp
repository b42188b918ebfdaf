#pragma once

#include "array/text/encoding.hpp"
#include "array/text/passage.hpp"

namespace cudakit::text {

constexpr std::size_t longest_line = 64 << 20;

/// The part of a text file that is in memory. It moves forwards by whole lines.
class Window {
 public:
  explicit Window(InputFile file) : file_(std::move(file)) {}

  /// Every line in it has a line end, the file's last too.
  [[nodiscard]] Passage passage() const {
    return {text_of(buffer_.span().first(whole_lines_)), first_line_};
  }
  [[nodiscard]] bool reaches_the_end() const { return ended_; }
  [[nodiscard]] double share_read() const { return file_.share_read(); }

  /// Reads about `bytes` more, and on until the passage has grown or the file has ended.
  void extend(std::size_t bytes);
  /// Forgets the lines before `rest`, which is a view into the passage.
  void advance_to(std::string_view rest) { advance_to(rest, passage().line_of(rest)); }
  void advance_to(std::string_view rest, std::uint64_t its_line);

 private:
  void read(std::size_t bytes);

  DecodedFile file_;
  Buffer buffer_;
  std::size_t filled_ = 0;
  std::size_t whole_lines_ = 0;
  std::uint64_t first_line_ = 1;
  bool ended_ = false;
};

}  // namespace cudakit::text
