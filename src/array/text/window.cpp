#include "array/text/window.hpp"

#include <algorithm>
#include <cstring>

#include "base/errors.hpp"

namespace cudakit::text {

void Window::read(std::size_t bytes) {
  constexpr std::size_t least_room = 16;
  const std::size_t goal = filled_ + bytes;
  if (buffer_.size() < goal + least_room) buffer_.resize(goal + goal / 4 + least_room);
  while (filled_ < goal && !ended_) {
    const std::size_t count =
        file_.read(buffer_.span().subspan(filled_, std::max(goal - filled_, least_room)));
    filled_ += count;
    ended_ = count == 0;
  }
  const std::string_view text = text_of(buffer_.span().first(filled_));
  if (ended_ && !text.empty() && !text.ends_with('\n')) buffer_.data()[filled_++] = '\n';
}

void Window::extend(std::size_t bytes) {
  for (const std::size_t line_start = whole_lines_; whole_lines_ == line_start && !ended_;) {
    const std::size_t searched = std::max(filled_, line_start + 1) - 1;
    read(bytes);
    std::string_view fresh = text_of(buffer_.span().first(filled_)).substr(searched);
    if (!ended_ && fresh.ends_with('\r')) fresh.remove_suffix(1);  // Its \n may be still to come.
    const auto is_line_end = [](char character) { return character == '\n' || character == '\r'; };
    const auto first_end = std::ranges::find_if(fresh, is_line_end) - fresh.begin();
    if (searched + static_cast<std::size_t>(first_end) - line_start > longest_line) {
      const Passage all{text_of(buffer_.span().first(filled_)), first_line_};
      all.fail_at(all.text.substr(line_start),
                  "is longer than the limit of 64 MiB; put one value on each line");
    }
    const auto last_end = fresh.rend() - std::find_if(fresh.rbegin(), fresh.rend(), is_line_end);
    if (last_end > 0) whole_lines_ = searched + static_cast<std::size_t>(last_end);
  }
}

void Window::advance_to(std::string_view rest, std::uint64_t its_line) {
  const auto dropped = static_cast<std::size_t>(rest.data() - passage().text.data());
  if (dropped == 0) return;
  first_line_ = its_line;
  std::memmove(buffer_.data(), buffer_.data() + dropped, filled_ - dropped);
  filled_ -= dropped;
  whole_lines_ -= dropped;
}

}  // namespace cudakit::text
