#include "report/table.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text/text.hpp"

namespace cudakit {

std::string tab_separated(std::vector<std::string> cells) {
  for (std::string& cell : cells) cell = printable(cell);
  return join(cells, "\t");
}

void Table::add(const std::vector<std::string>& cells, std::string tail) {
  rows_.emplace_back(cells, std::move(tail));
  for (std::string& cell : rows_.back().first) cell = printable(cell);
}

Lines Table::lines() const {
  std::vector<std::string> titles;
  std::vector<std::size_t> widths;
  for (std::size_t c = 0; c < columns_.size(); ++c) {
    std::size_t width = 0;
    for (const auto& [cells, tail] : rows_)
      width = std::max(width, c < cells.size() ? cells[c].size() : 0);
    titles.push_back(columns_[c].title);
    widths.push_back(width == 0 ? 0 : std::max(width, titles[c].size()));
  }
  const auto format_row = [&](const std::vector<std::string>& cells, const std::string& tail) {
    std::string line;
    for (std::size_t c = 0; c < cells.size(); ++c) {
      if (widths[c] == 0) continue;
      line += columns_[c].to_the_right ? fmt::format("{:>{}}  ", cells[c], widths[c])
                                       : fmt::format("{:<{}}  ", cells[c], widths[c]);
    }
    line += tail;
    return line.erase(line.find_last_not_of(' ') + 1);
  };
  Lines lines{format_row(titles, "")};
  for (const auto& [cells, tail] : rows_) lines.push_back(format_row(cells, tail));
  return lines;
}

}  // namespace cudakit
