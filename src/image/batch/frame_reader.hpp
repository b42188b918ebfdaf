// Cuts stdin into images as they come, so that none waits for the next.
#pragma once

#include <condition_variable>
#include <exception>
#include <mutex>
#include <thread>
#include <vector>

#include "image/format.hpp"

namespace cudakit::batch {

struct Piece {
  enum class Kind {
    frame,    ///< Or what should have been one, which then fails.
    file,     ///< All of stdin, in a format that has no frames.
    padding,  ///< Blanks after a frame.
    trailer,  ///< What follows the only image, as a motion photo's video does.
  };

  Kind kind;
  Buffer bytes;

  [[nodiscard]] bool is_image() const { return kind == Kind::frame || kind == Kind::file; }
};

/// Reads ahead on a thread of its own, until it holds so many pieces or bytes.
class FrameReader {
 public:
  FrameReader(std::size_t most_pieces, std::size_t most_bytes);

  /// All that have come, after waiting for one; none at the end. Fails if stdin cannot be read.
  std::vector<Piece> take();

 private:
  void read_all(const std::stop_token& stop);
  void read_piece();
  Piece::Kind read_odd_piece();
  /// False at the end of stdin.
  bool read_more();
  void read_up_to(std::size_t size);
  void hand_over(Piece::Kind kind, std::size_t size);
  [[nodiscard]] Bytes unread() const { return window_.span().first(filled_).subspan(used_); }

  InputFile input_{"-"};
  std::size_t most_pieces_;
  std::size_t most_bytes_;

  // The reading thread's own.
  std::stop_token stop_;
  Buffer window_;
  std::size_t used_ = 0;
  std::size_t filled_ = 0;
  bool is_at_end_ = false;
  std::uint64_t frames_ = 0;
  std::string
      first_bytes_;  ///< Of the first frame. The later ones most likely start with them too.

  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::vector<Piece> pieces_;
  std::size_t held_ = 0;
  bool has_finished_ = false;
  std::exception_ptr failure_;
  std::jthread thread_;
};

}  // namespace cudakit::batch
