#include "array/text/text_source.hpp"

#include <algorithm>
#include <future>
#include <utility>

#include "array/text/row_parser.hpp"
#include "array/text/window.hpp"
#include "base/errors.hpp"

namespace cudakit::text {
namespace {

/// Errors from the parser have a line, and get the file's name here.
template <class Work>
auto naming(const std::string& name, const Work& work) {
  try {
    return work();
  } catch (const Error& error) {
    if (std::string_view(error.what()).starts_with(name + ": cannot ")) throw;
    throw Error(error.kind(), fmt::format("{}: {}", name, error.what()));
  }
}

/// What a sum of values of that type can be trusted to.
double precision_of(DType dtype) {
  return !is_float(dtype) ? 0x1p-52
                          : (size_of(dtype) == 8 ? 1e-12 : (size_of(dtype) == 4 ? 1e-7 : 1e-2));
}

class TextSource final : public Source {
 public:
  TextSource(const std::string& name, InputFile file, const VectorInput& input, ThreadPool& pool,
             Log& log, ParserLimits limits, Columns reading, const Source* model)
      : Source(name, {input.dtype.value_or(DType::f64)}),
        window_(std::move(file)),
        pool_(pool),
        log_(log),
        reporter_(name, log),
        limits_(limits),
        comments_(input.text.comments.value_or(true)),
        has_given_type_(input.dtype) {
    empty_rows_ = std::make_shared<EmptyRows>(EmptyRows{name});
    skip_lines(input.text.skip_rows);
    read_first_rows();
    table_ = {find_layout(window_.passage(), rules(), input.text,
                          model != nullptr ? model->column_names() : std::vector<std::string>()),
              outline_.dtype, input.skip_nan, limits.quick_rows, input.text};
    table_.apart = reading == Columns::apart && table_.layout.names.size() > 1;
    window_.advance_to(table_.layout.body);
    totals_ = std::make_unique<TotalFinder>(table_.layout, precision_of(outline_.dtype));
    parse_slab();
    if (!input.dtype) keep_integers_exact();
    take_slab();
    for (const Note& note : table_.layout.notes) {
      note.is_a_guess ? log.write(LogLevel::warning, "{}: {}", name_, note.text)
                      : log.write(LogLevel::info, "note     {}: {}", name_, note.text);
    }

    const std::size_t columns = table_.layout.columns.size();
    column_names_ = table_.layout.names;
    has_header_ = table_.layout.has_header;
    outline_.open_ended = !finished_;
    const bool one_row = finished_ && parsed_ <= columns && column_names_.empty();
    outline_.shape = columns == 1 || one_row ? Shape{parsed_} : Shape{parsed_ / columns, columns};
  }

  [[nodiscard]] bool is_sequential() const override { return true; }

  std::size_t read(std::uint64_t /*first*/, std::size_t count, std::uint8_t* into) override {
    const std::size_t size = size_of(outline_.dtype);
    gaps_.clear();
    std::size_t done = 0;
    while (done < count && has_more()) {
      const Share& share = ready_[next_share_];
      const std::size_t taken = std::min(count - done, share.count - next_value_);
      std::copy_n(share.values.data() + next_value_ * size, taken * size, into + done * size);
      for (auto gap = std::ranges::lower_bound(share.gaps, next_value_);
           gap != share.gaps.end() && *gap < next_value_ + taken; ++gap) {
        gaps_.push_back(done + *gap - next_value_);
      }
      done += taken;
      next_value_ += taken;
    }
    return done;
  }

  Gaps take_gaps() override { return std::exchange(gaps_, {}); }

  [[nodiscard]] std::uint64_t expected_size() const override { return expected_; }

 private:
  [[nodiscard]] RowRules rules() const { return {!window_.reaches_the_end(), comments_}; }

  void skip_lines(std::uint64_t lines) {
    while (lines > 0 && !window_.reaches_the_end()) {
      window_.extend(limits_.slab_bytes);
      std::string_view rest = window_.passage().text;
      for (; lines > 0 && !rest.empty(); --lines) take_line(rest);
      window_.advance_to(rest);
    }
  }

  /// Enough for the layout, however long the rows are, or the comments above them.
  void read_first_rows() {
    constexpr std::size_t enough_bytes = 4 << 20;
    constexpr std::size_t enough_rows = 4;
    while (!window_.reaches_the_end()) {
      window_.extend(limits_.slab_bytes);
      std::string_view rest = window_.passage().text;
      const std::size_t bytes = rest.size();
      std::size_t rows = 0;
      while (rows < sampled_rows && !take_filled_row(rest, rules()).empty()) ++rows;
      if (rows == sampled_rows || (rows >= enough_rows && bytes >= enough_bytes)) return;
      if (bytes > longest_line && rows == 0)
        fail("its first 64 MiB are all comments; give @skip_rows, or @comments no");
      if (bytes > longest_line) return;
    }
  }

  bool has_more() {
    if (!next_slab_.valid()) start_next_slab();
    while (next_share_ == ready_.size() || next_value_ == ready_[next_share_].count) {
      next_value_ = 0;
      if (next_share_ < ready_.size()) {
        ++next_share_;
      } else if (finished_) {
        return false;
      } else {
        naming(name_, [&] {
          next_slab_.get();
          take_slab();
        });
        start_next_slab();
      }
    }
    return true;
  }

  /// It is parsed while the last is handed out. Not from a pipe, which could keep an error waiting.
  void start_next_slab() {
    const bool ahead = !finished_ && pool_.threads() > 1 && window_.share_read() > 0;
    next_slab_ = std::async(
        ahead ? std::launch::async | std::launch::deferred : std::launch::deferred, [this] {
          window_.extend(limits_.slab_bytes);
          parse_slab();
        });
  }

  void cut_into_shares(std::string_view text) {
    std::size_t count = 0;
    for (; !text.empty(); ++count) {
      std::string_view rest = text.substr(std::min(limits_.share_bytes, text.size()));
      take_line(rest);
      if (shares_.size() == count) shares_.emplace_back();
      shares_[count].text = text.substr(0, text.size() - rest.size());
      text = rest;
    }
    shares_.resize(count);
  }

  /// Each share is parsed on the guess that a row starts where it does. That is wrong only inside a
  /// quoted cell of several lines, and shows when the share before it stops elsewhere. Returns the
  /// first error.
  std::exception_ptr parse_shares(const Table& table) {
    const Passage passage = window_.passage();
    cut_into_shares(passage.text.substr(0, end_of_values_));
    pool_.for_each(shares_.size(),
                   [&](std::size_t k) { parse_share(table, passage, rules(), shares_[k]); });
    const char* at = passage.text.data();
    for (Share& share : shares_) {
      if (share.text.data() != at) {
        share.text = {at, std::max(at, share.text.data() + share.text.size())};
        parse_share(table, passage, rules(), share);
      }
      if (share.error) return share.error;
      at = share.stopped_at;
    }
    return nullptr;
  }

  /// The first type that holds all that the slab has in those columns.
  DType type_for(const std::vector<std::size_t>& columns) {
    Layout part = table_.layout;
    part.columns = columns;
    part.watched.clear();
    for (const DType dtype : {DType::i64, DType::u64}) {
      if (!parse_shares({part, dtype, table_.skip_nan, true, {.skip_last = 0}})) return dtype;
    }
    return DType::f64;
  }

  /// Wherever f64 has rounded an integer.
  void keep_integers_exact() {
    std::set<std::size_t> rounded;
    for (Share& share : shares_) rounded.merge(share.remarks.rounded_series);
    if (rounded.empty()) return;
    if (table_.apart) {
      table_.types.resize(table_.layout.columns.size(), DType::f64);
      for (const std::size_t k : rounded) table_.types[k] = type_for({table_.layout.columns[k]});
      column_types_ = table_.types;
      outline_.dtype = column_types_[0];
    } else {
      outline_.dtype = table_.dtype = type_for(table_.layout.columns);
    }
    parse_values();
  }

  void parse_values() {
    if (const std::exception_ptr error = parse_shares(table_)) std::rethrow_exception(error);
  }

  /// The last rows wait for the next slab, since they may be the table's last. At its end, one
  /// that could be a total is read only once the sums of the rows above it show that it is none.
  void parse_slab() {
    const Passage passage = window_.passage();
    const std::optional<std::uint64_t> skipped = table_.given.skip_last;
    end_of_values_ = start_of_last_rows(
        passage.text, skipped.value_or(table_.may_have_totals() ? 1 : 0), rules());
    parse_values();
    if (!window_.reaches_the_end() || skipped || end_of_values_ == passage.text.size()) return;
    TotalFinder above = *totals_;
    take_sums(above);
    std::string_view rest = passage.text.substr(end_of_values_);
    const std::string_view last = take_filled_row(rest, rules());
    if (above.is_total(last, passage)) {
      total_line_ = passage.line_of(last);
      return;
    }
    end_of_values_ = passage.text.size();
    Share& share = shares_.emplace_back();
    share.text = passage.text.substr(
        static_cast<std::size_t>(stop_of(shares_.size() - 1) - passage.text.data()));
    parse_share(table_, passage, rules(), share);
    if (share.error) std::rethrow_exception(share.error);
  }

  /// Where the first `count` shares end.
  [[nodiscard]] const char* stop_of(std::size_t count) const {
    return count > 0 ? shares_[count - 1].stopped_at : window_.passage().text.data();
  }

  void take_sums(TotalFinder& totals) const {
    if (!table_.may_have_totals()) return;
    for (const Share& share : shares_)
      totals.take(share.sums, share.count / table_.layout.columns.size(), share.labelled_rows,
                  window_.passage());
  }

  void take_empty_rows(const Share& share) {
    EmptyRows& rows = *empty_rows_;
    const auto reach = [&](std::uint64_t values) {
      if (values > std::exchange(values_before_empty_row_, values)) rows.before_the_end = rows.all;
    };
    for (const std::size_t place : share.empty_rows) {
      reach(parsed_ + place);
      rows.all = {rows.all.count + 1, (rows.all.hash + parsed_ + place + 1) * 0x9e3779b97f4a7c15};
    }
    reach(parsed_ + share.count);
  }

  void take_slab() {
    const Passage passage = window_.passage();
    std::uint64_t line = passage.first_line;
    for (const Share& share : shares_) {
      line += share.lines;
      reporter_.take(share.remarks, passage, table_.dtype, has_given_type_);
      take_empty_rows(share);
      parsed_ += share.count;
    }
    take_sums(*totals_);
    const std::string_view rest(stop_of(shares_.size()), passage.text.data() + passage.text.size());
    finished_ = empty_rows_->are_all_known = window_.reaches_the_end();
    if (rest.size() > longest_line && !finished_) {
      passage.fail_at(rest, table_.given.skip_last > 0
                                ? phrase("starts over 64 MiB of rows that @skip_last may leave out")
                                : "has a quote that is open for over 64 MiB");
    }
    totals_->remember(passage.text.substr(0, passage.text.size() - rest.size()));
    window_.advance_to(rest, line);
    if (total_line_ > 0) {
      log_.write(
          LogLevel::warning,
          "{}: line {} is the total of the rows above, and is left out; @skip_last 0 reads it",
          name_, total_line_);
    }
    const double part = finished_ ? 1 : window_.share_read();
    expected_ = part > 0 ? static_cast<std::uint64_t>(static_cast<double>(parsed_) / part) : 0;
    ready_.swap(shares_);
    next_share_ = 0;
  }

  Window window_;
  ThreadPool& pool_;
  Log& log_;
  RemarkReporter reporter_;
  ParserLimits limits_;
  bool comments_;
  bool has_given_type_;
  Table table_;
  std::unique_ptr<TotalFinder> totals_;
  std::uint64_t total_line_ = 0;   ///< Of a last row that is left out; else 0.
  std::size_t end_of_values_ = 0;  ///< In the passage: the rows that start before it are parsed.
  std::uint64_t values_before_empty_row_ = 0;
  std::vector<Share> shares_;  ///< Kept from slab to slab, for their memory.
  std::vector<Share> ready_;   ///< Of the slab that is handed out.
  std::size_t next_share_ = 0;
  std::size_t next_value_ = 0;
  Gaps gaps_;
  std::uint64_t parsed_ = 0;
  std::uint64_t expected_ = 0;
  bool finished_ = false;
  std::future<void> next_slab_;  ///< Last, so that its thread ends before the rest goes.
};

}  // namespace

std::unique_ptr<Source> open_text(InputFile file, const VectorInput& input, ThreadPool& pool,
                                  Log& log, ParserLimits limits, Columns columns,
                                  const Source* model) {
  const std::string name = file.name();
  return naming(name, [&] {
    return std::make_unique<TextSource>(name, std::move(file), input, pool, log, limits, columns,
                                        model);
  });
}

}  // namespace cudakit::text
