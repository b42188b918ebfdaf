#include "image/batch/frame_reader.hpp"

#include <poll.h>
#include <unistd.h>

#include <cstring>

#include "base/errors.hpp"
#include "base/threads/machine.hpp"
#include "image/job.hpp"

namespace cudakit::batch {
namespace {

/// Enough to know a format that comes as frames, and fewer than any file of one has.
constexpr std::size_t signature_bytes = 8;

const ImageFormat* frame_format_of(Bytes start) {
  for (const ImageFormat* format : image_formats()) {
    if (format->find_end != nullptr && format->recognises(start)) return format;
  }
  return nullptr;
}

/// Null if it is no image.
const ImageFormat* any_format_of(Bytes start) try {
  return &format_of(start);
} catch (const Error&) {
  return nullptr;
}

}  // namespace

FrameReader::FrameReader(std::size_t most_pieces, std::size_t most_bytes)
    : most_pieces_(most_pieces),
      most_bytes_(most_bytes),
      thread_([this](const std::stop_token& stop) { read_all(stop); }) {}

std::vector<Piece> FrameReader::take() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return !pieces_.empty() || has_finished_; });
  if (pieces_.empty() && failure_) std::rethrow_exception(failure_);
  held_ = 0;
  changed_.notify_all();
  return std::exchange(pieces_, {});
}

void FrameReader::read_all(const std::stop_token& stop) {
  stop_ = stop;
  std::exception_ptr failure;
  try {
    do {
      read_piece();
      read_up_to(1);
    } while (!unread().empty() && !stop.stop_requested());
  } catch (...) {
    failure = std::current_exception();
  }
  const std::scoped_lock lock(mutex_);
  failure_ = failure;
  has_finished_ = true;
  changed_.notify_all();
}

void FrameReader::read_piece() {
  const std::size_t blanks = text_of(unread()).find_first_not_of(padding_bytes);
  if (frames_ > 0 && blanks > 0) return hand_over(Piece::Kind::padding, blanks);
  read_up_to(signature_bytes);
  const ImageFormat* format = frame_format_of(unread());
  if (format == nullptr) {
    hand_over(read_odd_piece(), SIZE_MAX);
    is_at_end_ = true;
    return;
  }
  std::size_t scanned = 0;
  std::optional<std::size_t> end;
  do {
    end = format->find_end(unread(), scanned);
  } while (!end && read_more());
  if (end) read_up_to(*end);
  if (frames_++ == 0) first_bytes_ = text_of(unread()).substr(0, signature_bytes);
  hand_over(Piece::Kind::frame, end.value_or(SIZE_MAX));
}

/// Reads the rest of stdin, unless its start shows that it is wrong.
Piece::Kind FrameReader::read_odd_piece() {
  if (frames_ > 1) return Piece::Kind::frame;
  read_up_to(recognition_bytes);
  const ImageFormat* format = any_format_of(unread());
  if (frames_ == 0 || (format != nullptr && has_signature(*format))) {
    if (format != nullptr) read_up_to(SIZE_MAX);
    return frames_ == 0 ? Piece::Kind::file : Piece::Kind::frame;
  }
  // After one image come either its trailer, or a second frame whose start is cut or damaged.
  if (first_bytes_.starts_with(text_of(unread()))) return Piece::Kind::frame;
  for (std::size_t searched = 0;;) {
    if (text_of(unread()).find(first_bytes_, searched) != std::string_view::npos)
      return Piece::Kind::frame;
    searched = unread().size() - std::min(unread().size(), first_bytes_.size());
    if (!read_more()) return Piece::Kind::trailer;
  }
}

void FrameReader::read_up_to(std::size_t size) {
  while (unread().size() < size && read_more()) {
  }
}

bool FrameReader::read_more() {
  constexpr std::size_t least_room = 1 << 20;
  constexpr int patience_ms = 50;  // Then it looks whether the batch has failed meanwhile.
  if (window_.size() - filled_ < least_room) {
    if (used_ > 0) std::memmove(window_.data(), unread().data(), unread().size());
    filled_ -= std::exchange(used_, 0);
    if (const std::size_t size = 2 * filled_ + least_room; size > window_.size()) {
      require_memory(static_cast<double>(size + filled_), input_.name());
      window_.resize(size);
    }
  }
  while (!is_at_end_ && !stop_.stop_requested()) {
    pollfd waiting{input_.descriptor(), POLLIN, 0};
    if (poll(&waiting, 1, patience_ms) <= 0) continue;
    const ssize_t count = read(waiting.fd, window_.data() + filled_, window_.size() - filled_);
    if (count < 0 && errno != EINTR && errno != EAGAIN) fail_system(input_.name(), "read");
    is_at_end_ = count == 0;
    if (count <= 0) continue;
    filled_ += static_cast<std::size_t>(count);
    return true;
  }
  return false;
}

void FrameReader::hand_over(Piece::Kind kind, std::size_t size) {
  size = std::min(size, unread().size());
  Piece piece{kind, Buffer::copy_of(unread().first(size))};
  used_ += size;
  std::unique_lock lock(mutex_);
  held_ += size;
  pieces_.push_back(std::move(piece));
  changed_.notify_all();
  changed_.wait(lock, stop_, [&] { return pieces_.size() < most_pieces_ && held_ < most_bytes_; });
}

}  // namespace cudakit::batch
