#include "array/text/layout.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <map>

#include "array/text/dialect.hpp"
#include "array/text/encoding.hpp"
#include "base/text.hpp"

namespace cudakit::text {
namespace {

/// Of a very wide table, the cells that the notation is worked out from.
constexpr std::size_t sampled_cells = 20'000;

bool starts_like_a_number(std::string_view cell) {
  const std::size_t digit = cell.find_first_of("0123456789");
  return digit != std::string_view::npos && cell.find_first_not_of("+-.$(<>~") >= digit;
}

bool holds_a_number(const Cells& cells) {
  constexpr std::string_view full_width_forms = "\xef\xbc";
  return std::ranges::any_of(cells, [&](std::string_view cell) {
    return could_be_number(cell) || cell.starts_with(full_width_forms);
  });
}

bool is_rule(std::string_view row) {
  return row.size() > 2 && row.find_first_not_of("-=_ |") == std::string_view::npos;
}

std::string listed(const std::vector<std::string>& names) {
  constexpr std::size_t most = 100;
  std::vector<std::string> shown;
  for (const std::string& name : std::span(names).first(std::min(names.size(), most)))
    shown.push_back(excerpt(name));
  if (names.size() > most) shown.push_back(fmt::format("and {} more", names.size() - most));
  return join(shown, ", ");
}

class Finder {
 public:
  Finder(const Passage& text, const TextOptions& options) : text_(text), options_(options) {}

  Layout find(bool more_follows) {
    sample(more_follows);
    if (rows_.empty()) return layout_;
    measure();
    const std::size_t first = find_first_data_row();
    if (first < rows_.size()) layout_.body = {rows_[first].text.begin(), text_.text.end()};
    select_columns(first);

    Cells read;
    for (std::size_t k = first; k < rows_.size() && read.size() < sampled_cells; ++k) {
      const Cells& cells = rows_[k].cells;
      for (std::size_t c = layout_.first_column;
           c < std::min(layout_.first_column + layout_.columns, cells.size()); ++c)
        read.push_back(cells[c]);
    }
    read.resize(std::min(read.size(), sampled_cells));
    layout_.notation = find_notation(text_, read, layout_.delimiter, options_);
    return layout_;
  }

 private:
  struct Row {
    std::string_view text;
    Cells cells{};
  };

  void sample(bool more_follows) {
    std::string_view rest = text_.text;
    TextOptions options = options_;
    std::vector<std::string_view> texts;
    for (std::string_view row;
         texts.size() < sampled_rows && !(row = take_filled_row(rest, more_follows)).empty();) {
      if (texts.empty() && row.size() == 5 && row.starts_with("sep=")) {  // Excel's hint.
        options.delimiter = options.delimiter.value_or(row[4]);
      } else if (row.find_first_not_of(",;| \t\"") != std::string_view::npos) {
        texts.push_back(row);
      }
    }
    layout_.body = rest;
    if (texts.empty()) return;
    layout_.delimiter = find_delimiter(text_, texts, options);
    for (const std::string_view row : texts) {
      split_row(row, layout_.delimiter, rows_.emplace_back(row).cells);
      if (rows_.back().cells.empty()) rows_.pop_back();
    }
  }

  /// Finds the usual width of a row with numbers, and which columns hold them.
  void measure() {
    std::map<std::size_t, std::size_t> votes;
    for (const Row& row : rows_) {
      if (std::ranges::any_of(row.cells, could_be_number)) ++votes[row.cells.size()];
    }
    width_ = rows_.back().cells.size();
    for (const auto& [width, count] : std::map(votes)) {
      if (count > votes[width_]) width_ = width;
    }
    numeric_.resize(width_);
    for (const Row& row : rows_) {
      for (std::size_t c = 0; c < width_ && row.cells.size() == width_; ++c) {
        numeric_[c] = numeric_[c] || could_be_number(row.cells[c]);
        if (!row.cells[c].empty()) layout_.width = std::max(layout_.width, c + 1);
      }
    }
  }

  [[nodiscard]] bool names_the_column(const Row& row) const {
    return !options_.column.empty() && std::ranges::any_of(row.cells, [&](std::string_view cell) {
      return !could_be_number(cell) && same_name(cell, options_.column);
    });
  }

  [[nodiscard]] bool has_text_among_numbers(const Row& row) const {
    for (std::size_t c = 0; c < std::min(width_, row.cells.size()); ++c) {
      if (numeric_[c] && !row.cells[c].empty() && !could_be_number(row.cells[c])) return true;
    }
    return false;
  }

  [[nodiscard]] bool is_full(const Row& row) const {
    return row.cells.size() >= layout_.width && row.cells.size() <= width_;
  }

  /// The options, not a guess, make it the header.
  [[nodiscard]] bool is_chosen_header(const Row& row) const {
    if (!is_full(row)) return false;
    if (header_ == nullptr) return options_.header || names_the_column(row);
    return !holds_a_number(row.cells) && names_the_column(row) && !names_the_column(*header_);
  }

  [[nodiscard]] bool is_data(const Row& row) const {
    // After the header, anything is, so that a first value such as N/A is not lost.
    if (header_ != nullptr) return !is_rule(row.text);
    if (std::ranges::none_of(row.cells, could_be_number)) {
      if (width_ == 1 && is_full(row) && starts_like_a_number(row.cells[0])) {
        text_.fail_at(row.text, "is not a number; if it is a heading, give --skip-rows");
      }
      return false;
    }
    if (!is_full(row) && !std::ranges::all_of(row.cells, could_be_number)) return false;
    if (has_text_among_numbers(row))
      text_.fail_at(row.text, "is a header or data; give --header yes or no");
    return true;
  }

  std::size_t find_first_data_row() {
    std::size_t first = 0;
    for (; first < rows_.size() && options_.header != false; ++first) {
      const Row& row = rows_[first];
      const bool chosen = is_chosen_header(row);
      if (!chosen && is_data(row)) break;
      const bool is_title =
          !row.cells[0].empty() && std::ranges::count(row.cells, "") + 1 == std::ssize(row.cells);
      if (!is_rule(row.text) && (chosen || (is_full(row) && !is_title))) header_ = &row;
      pass_over(row);
    }
    if (header_ == nullptr && first > 0 && width_ == 1 && holds_a_number(rows_[first - 1].cells)) {
      text_.fail_at(rows_[first - 1].text,
                    "is a heading or a damaged value; give --skip-rows if it is a heading");
    }
    const bool header_is_sure =
        header_ != nullptr && (options_.header || names_the_column(*header_));
    if (first == rows_.size() && !header_is_sure) {
      text_.fail_at(rows_[0].text, "is not a number, and no row of numbers follows");
    }
    return first;
  }

  void pass_over(const Row& row) {
    constexpr std::array missing{"na", "n/a", "#n/a", "null", "none", "-", "?"};
    if (std::ranges::count(missing, lower_case(row.text)) > 0 || row.text.starts_with('#'))
      text_.fail_at(row.text, "is not a number");
    layout_.notes.push_back(fmt::format("line {} is taken as a {}: '{}'", text_.line_of(row.text),
                                        header_ == &row || width_ == 1 ? "header" : "title",
                                        excerpt(row.text)));
  }

  void select_columns(std::size_t first) {
    const std::string& wanted = options_.column;
    // A heading that does not line up with the columns is still no licence to sum them all.
    const bool has_heading = header_ != nullptr || (first > 0 && layout_.delimiter == blanks);
    if (wanted.empty() && (!has_heading || layout_.width == 1)) {
      layout_.columns = layout_.width;
      return;
    }
    std::vector<std::string> names;
    for (std::size_t c = 0; c < layout_.width; ++c) {
      const bool named = header_ != nullptr && c < header_->cells.size();
      names.push_back(named ? decode_name(header_->cells[c]) : std::to_string(c + 1));
    }
    if (wanted.empty())
      fail("it has several columns ({}); choose one with --column", listed(names));
    if (layout_.width == 1 && first > 0 && same_name(rows_[first - 1].text, wanted)) return;
    const auto is_wanted = [&](const std::string& name) { return same_name(name, wanted); };
    const auto matches = std::ranges::count_if(names, is_wanted);
    auto number =
        static_cast<std::size_t>(std::ranges::find_if(names, is_wanted) - names.begin()) + 1;
    if (matches == 0 && wanted.find_first_not_of("0123456789") == std::string::npos) {
      std::from_chars(wanted.data(), wanted.data() + wanted.size(), number);
    }
    if (matches > 1 || number < 1 || number > names.size()) {
      fail("--column {}: {}; the columns are {}", wanted,
           matches > 1 ? "several have that name, so give its number" : "there is no such column",
           listed(names));
    }
    layout_.first_column = number - 1;
  }

  Passage text_;
  const TextOptions& options_;
  Layout layout_;
  std::vector<Row> rows_;
  std::size_t width_ = 1;  ///< With any empty columns at the right.
  std::vector<bool> numeric_;
  const Row* header_ = nullptr;
};

}  // namespace

Layout find_layout(const Passage& text, bool more_follows, const TextOptions& options) {
  return Finder(text, options).find(more_follows);
}

}  // namespace cudakit::text
