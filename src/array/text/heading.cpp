#include "array/text/heading.hpp"

#include <algorithm>

#include "array/text/encoding.hpp"
#include "array/text/numbers.hpp"
#include "base/text/phrase.hpp"
#include "base/text/text.hpp"

namespace cudakit::text {
namespace {

bool is_full_width(std::string_view cell) {
  return cell.starts_with("\xef\xbc");
}

bool holds_a_number(const Cells& cells) {
  return std::ranges::any_of(
      cells, [](std::string_view cell) { return could_be_number(cell) || is_full_width(cell); });
}

/// "3kg", "N/A", "#DIV/0!" or "about 2.5", but not a name such as "Week 2".
bool stands_in_for_a_number(std::string_view cell) {
  const std::string_view last_word = cell.substr(cell.rfind(' ') + 1);
  const bool is_error = cell.starts_with('#') && (cell.ends_with('!') || cell.ends_with('?'));
  return resembles_a_number(cell) || is_missing(cell) || is_full_width(cell) || is_error ||
         cell == "-" || cell == "?" ||
         (could_be_number(last_word) && last_word.find_first_of(".,") != std::string_view::npos);
}

bool is_rule(std::string_view row) {
  return row.size() > 2 && row.find_first_not_of("-=_ |") == std::string_view::npos;
}

bool is_year(std::string_view cell) {
  const int year = cell.size() == 4 ? parse_number<int>(cell, {}).value_or(0) : 0;
  return year >= 1950 && year <= 2050;
}

class Finder {
 public:
  Finder(const Passage& passage, const Sample& sample, const TextOptions& options)
      : passage_(passage), sample_(sample), rows_(sample.rows), options_(options) {}

  Heading find() {
    if (options_.header == false || take_commented_header()) return heading_;
    const std::size_t named = row_that_names_the_column();
    for (std::size_t& k = heading_.rows; k < rows_.size(); ++k) {
      const Row& row = rows_[k];
      const bool above_named = named < rows_.size() && k < named;
      const bool chosen = k == named || (!above_named && is_chosen_header(k));
      if (!above_named && !chosen && is_data(row)) break;
      const bool is_header = chosen || (!above_named && looks_like_a_header(row));
      if (is_header) heading_.names = names_in(row);
      pass_over(row, is_header || sample_.width == 1, !chosen);
    }
    check_the_first_data();
    return heading_;
  }

 private:
  /// A heading of one column may have spaces in it, and any may end in a delimiter that the rows
  /// lack.
  [[nodiscard]] Cells names_in(const Row& row) const {
    Cells names = row.cells;
    while (names.size() > sample_.width && names.back().empty()) names.pop_back();
    if (sample_.delimiter == blanks && sample_.width == 1 && names.size() > 1)
      split_row(row.text, no_delimiter, names);
    if (names.size() + 1 == sample_.filled_width && leaves_out_row_names(row))
      names.emplace(names.begin());
    return names;
  }

  /// R gives its first column, of the rows' names or numbers, no cell in the header.
  [[nodiscard]] bool leaves_out_row_names(const Row& row) const {
    if (sample_.delimiter == blanks && row.text.starts_with('"')) return true;
    if (&row < rows_.data() || &row >= &rows_.back() || holds_a_number(row.cells) ||
        std::ranges::count(row.cells, "") > 0)
      return false;
    const Row& next = (&row)[1];
    const bool has_row_names =
        !sample_.numeric[0] || next.text.starts_with('"') || next.cells[0] == "1";
    // A title may have one cell, or words enough, so it must be asked for by name.
    const bool could_be_title = row.cells.size() == 1 || sample_.delimiter == blanks;
    return has_row_names && holds_a_number(next.cells) &&
           (!could_be_title || names_the_column(row.cells));
  }

  [[nodiscard]] bool could_be_header(const Row& row) const {
    return !is_rule(row.text) && sample_.is_full({row.text, names_in(row)});
  }

  [[nodiscard]] bool looks_like_a_header(const Row& row) const {
    const Cells names = names_in(row);
    const bool is_title =
        !names[0].empty() && std::ranges::count(names, "") + 1 == std::ssize(names);
    return could_be_header(row) && !is_title;
  }

  [[nodiscard]] bool names_the_column(const Cells& names) const {
    return std::ranges::any_of(asked_, [&](std::string_view wanted) {
      return !could_be_number(wanted) && std::ranges::any_of(names, [&](std::string_view name) {
        return !could_be_number(name) && is_called(name, wanted);
      });
    });
  }

  /// Whatever is above it is a title, numbers or not.
  [[nodiscard]] std::size_t row_that_names_the_column() const {
    if (asked_.empty()) return rows_.size();
    const auto named = std::ranges::find_if(rows_, [&](const Row& row) {
      return could_be_header(row) && names_the_column(names_in(row));
    });
    return static_cast<std::size_t>(named - rows_.begin());
  }

  /// numpy.savetxt and gnuplot write the header as a comment. It counts only when it is asked for.
  bool take_commented_header() {
    std::string_view above(passage_.text.begin(), rows_[0].text.begin());
    above = above.substr(0, above.find_last_not_of(" \t\r\n") + 1);
    above.remove_prefix(above.find_last_of("\r\n") + 1);
    if (!above.starts_with('#') || !holds_a_number(rows_[0].cells)) return false;
    Row row{above};
    split_row(above.substr(1), sample_.delimiter, row.cells);
    const bool asked_for =
        names_the_column(row.cells) ||
        (options_.header && std::ranges::all_of(rows_[0].cells, could_be_number));
    if (!asked_for || !sample_.is_full(row) || holds_a_number(row.cells)) return false;
    heading_.names = row.cells;
    note(row, true, false);
    return true;
  }

  /// By --header yes. Above one column, the header is the last line of text.
  [[nodiscard]] bool is_chosen_header(std::size_t k) const {
    if (!options_.header || heading_.names || !could_be_header(rows_[k])) return false;
    return sample_.width > 1 || k + 1 == rows_.size() || holds_a_number(rows_[k + 1].cells);
  }

  [[nodiscard]] bool has_text_among_numbers(const Row& row) const {
    for (std::size_t c = 0; c < std::min(sample_.width, row.cells.size()); ++c) {
      if (sample_.numeric[c] && !is_missing(row.cells[c]) && !could_be_number(row.cells[c]))
        return true;
    }
    return false;
  }

  /// Years beside a label, above no other years; or the 0, 1, 2 that pandas puts over an index.
  [[nodiscard]] bool has_numbers_for_names(const Row& row) const {
    if (row.cells.size() < 2 || could_be_number(row.cells[0]) || &row == &rows_.back())
      return false;
    bool counts_up = row.cells[0].empty();
    bool years =
        row.cells.size() > 2 || row.cells[1] != "2000";  // Alone, that is likelier an amount.
    for (std::size_t c = 1; c < row.cells.size(); ++c) {
      counts_up = counts_up && row.cells[c] == std::to_string(c - 1);
      if (!could_be_number(row.cells[c])) continue;
      years = years && is_year(row.cells[c]) &&
              std::none_of(&row + 1, rows_.data() + rows_.size(), [&](const Row& later) {
                return c < later.cells.size() && is_year(later.cells[c]);
              });
    }
    return counts_up || years;
  }

  [[noreturn]] void fail_unless_heading(const Row& row, std::string_view problem) const {
    const Row* next = &row == &rows_.back() ? nullptr : &row + 1;
    const std::uint64_t lines =
        next != nullptr ? passage_.line_of(next->text) - 1 : passage_.line_of(row.text);
    passage_.fail_at(
        row.text, phrase("{}; mend it, or if it is a heading, give @skip_rows {}", problem, lines));
  }

  /// In the column that is asked for by number: a damaged value, or a word for a missing one.
  [[nodiscard]] bool has_a_value_to_read(const Row& row) const {
    const std::size_t column = numbered_column(options_) - 1;
    if (column >= row.cells.size()) return false;
    // An empty cell also pads a title, and stands over an index.
    if (row.cells[column].empty()) return column > 0 && looks_like_a_header(row);
    return stands_in_for_a_number(row.cells[column]);
  }

  [[nodiscard]] bool is_data(const Row& row) const {
    // After the header, anything is, so that a damaged first value is not lost.
    if (heading_.names) return !is_rule(row.text);
    if (std::ranges::all_of(row.cells, is_missing)) return true;
    if (std::ranges::none_of(row.cells, could_be_number)) {
      if (sample_.width == 1 && sample_.is_full(row) && resembles_a_number(row.cells[0])) {
        fail_unless_heading(row, "is not a number");
      }
      if (sample_.width > 1 && !options_.header && looks_like_a_header(row) &&
          has_a_value_to_read(row)) {
        passage_.fail_at(
            row.text,
            phrase("is a header, or a row with no number to read; mend it, or give @header yes"));
      }
      return false;
    }
    if (!sample_.is_full(row)) return std::ranges::all_of(row.cells, could_be_number);
    if (has_text_among_numbers(row) || has_numbers_for_names(row)) {
      passage_.fail_at(row.text, phrase("is a header or data; give @header yes or no"));
    }
    return true;
  }

  /// Of the row above the data, where there is no header.
  [[nodiscard]] bool may_be_damaged(const Row& row) const {
    if (sample_.width == 1) return holds_a_number(row.cells) || resembles_a_number(row.cells[0]);
    const std::size_t column = std::max<std::size_t>(numbered_column(options_), 1) - 1;
    if (column >= row.cells.size()) return false;
    return could_be_number(row.cells[column]) ||
           (column > 0 && sample_.delimiter != blanks && has_a_value_to_read(row));
  }

  void check_the_first_data() const {
    const std::size_t first = heading_.rows;
    if (!heading_.names && first > 0 && may_be_damaged(rows_[first - 1])) {
      fail_unless_heading(rows_[first - 1], "may be a damaged value or row");
    }
    const bool header_is_sure =
        heading_.names && (options_.header || names_the_column(*heading_.names));
    if (first == rows_.size() && !header_is_sure) {
      passage_.fail_at(rows_[0].text, "is not a number, and no row of numbers follows");
    }
  }

  void pass_over(const Row& row, bool as_header, bool is_a_guess) {
    const bool stands_for_a_value =
        row.text == "-" || row.text == "?" || (sample_.width == 1 && row.text.starts_with('#'));
    if (stands_for_a_value && !options_.header) passage_.fail_at(row.text, "is not a number");
    if (has_unclosed_quote(row.text)) passage_.fail_at(row.text, unclosed_quote);
    note(row, as_header, is_a_guess);
  }

  void note(const Row& row, bool as_header, bool is_a_guess) {
    heading_.notes.push_back(
        {fmt::format("line {} is taken as a {}: '{}'", passage_.line_of(row.text),
                     as_header ? "header" : "title", excerpt(row.text)),
         is_a_guess});
  }

  const Passage& passage_;
  const Sample& sample_;
  const std::vector<Row>& rows_;
  const TextOptions& options_;
  std::vector<std::string_view> asked_ = asked_columns(options_);
  Heading heading_;
};

}  // namespace

bool is_called(std::string_view cell, std::string_view wanted) {
  return same_name(cell, trim(wanted)) ||
         same_name(without_doubled_quotes(std::string(cell)), trim(wanted));
}

Heading find_heading(const Passage& passage, const Sample& sample, const TextOptions& options) {
  return Finder(passage, sample, options).find();
}

}  // namespace cudakit::text
