// The quick ways through text must agree with the plain ones.
#include "cpu/text_scan.hpp"

#include <fmt/format.h>

#include <bit>

#include "array/text/text_source.hpp"
#include "base/text/short_decimal.hpp"
#include "cudakit/error.hpp"
#include "support/memory_file.hpp"
#include "support/oracle.hpp"
#include "support/random_data.hpp"

namespace cudakit::test {
namespace {

TEST(SimdText, FindsCellsWhereverTheBlocksEnd) {
  const std::vector<std::size_t> columns{3, 1};
  const cpu::RowPlan plan(',', '\n', 4, columns);
  for (std::size_t padding = 0; padding < 140; ++padding) {
    const std::string row = std::string(padding, 'x') + ",1,\"a,\"\"b,\",\"2\"\r\n";
    const std::string text = row + row;
    cpu::RowSplitter rows(plan, text.data() + text.size());
    for (const char* at : {text.data(), text.data() + row.size()}) {
      ASSERT_TRUE(rows.go_to(at)) << padding;
      EXPECT_EQ(rows.cell(0), "\"2\"");
      EXPECT_EQ(rows.cell(1), "1");
      EXPECT_EQ(rows.next_row(), at + row.size());
    }
    for (const char* rest : {",1,2\n", ",1,2,3,4\n", ",1,2,\"3\n\"\n", ",1,5\",\"x,3\n"}) {
      const std::string odd = std::string(padding, 'x') + rest;
      EXPECT_FALSE(cpu::RowSplitter(plan, odd.data() + odd.size()).go_to(odd.data())) << odd;
    }
  }
}

TEST(SimdText, FindsAWordAnywhere) {
  for (std::size_t before = 0; before < 140; ++before) {
    for (const std::size_t after : {0U, 1U, 70U}) {
      const auto around = [&](const char* word) {
        return std::string(before, 'o') + word + std::string(after, 't');
      };
      EXPECT_TRUE(cpu::holds_word(around("oTAl"), "otal")) << before;
      EXPECT_FALSE(cpu::holds_word(around("oval"), "otal")) << before;
    }
  }
}

/// Mostly sound rows of words, quotes and numbers, with a stray byte in some tables.
std::string random_table(unsigned seed, char delimiter) {
  std::uint64_t drawn = 0;
  const auto below = [&](std::size_t limit) { return random_bits(seed, drawn++) % limit; };
  std::string table = fmt::format("a{0}b{0}c{0}d\n", delimiter);
  for (int row = 0; row < 30; ++row) {
    if (below(9) == 0) table += ' ';
    for (int column = 0; column < 4; ++column) {
      std::string cell =
          column % 2 == 0
              ? std::string(1 + below(70), 'x')
              : fmt::format("{:.{}f}", (static_cast<double>(below(20'000)) - 5000) / 7, below(7));
      const bool quoted = below(4) == 0;
      if (quoted && column % 2 == 0) cell.insert(below(cell.size()), {delimiter, '"', '"'});
      table += (quoted ? '"' + cell + '"' : cell) + (below(9) == 0 && column < 3 ? " " : "");
      table += column < 3 ? std::string{delimiter} : below(3) == 0 ? "\r\n" : "\n";
    }
  }
  constexpr std::string_view strays = "\"\"\" \t\n\r#,:.-";
  for (unsigned k = 0; k < seed % 3; ++k)
    table.insert(table.size() - below(table.size() / 2), 1, strays[below(strays.size())]);
  return table;
}

TEST(SimdText, QuickRowsReadAsTheOthersDo) {
  Log log({});
  unsigned read_whole = 0;
  for (unsigned seed = 0; seed < 500; ++seed) {
    const char delimiter = ",;\t :"[seed % 5];
    const std::string table = random_table(seed, delimiter);
    const VectorInput input{.text = {.delimiter = delimiter, .columns = {"d,b"}}, .skip_nan = true};
    const auto read = [&](text::ParserLimits limits) -> std::string {
      try {
        return read_all(*text::open_text(memory_file(bytes_of(table)), input, pool(), log, limits),
                        9);
      } catch (const Error& error) {
        return error.what();
      }
    };
    const std::string plainly = read({.quick_rows = false});
    ASSERT_EQ(read({.share_bytes = 500}), plainly) << table;
    read_whole += plainly.starts_with("(30, 2)") ? 1U : 0U;
  }
  EXPECT_GT(read_whole, 200U);
}

TEST(ShortDecimal, RoundsAsTheLibraryDoes) {
  for (unsigned i = 0; i < 100'000; ++i) {
    std::string text = fmt::format("{:08}", random_bits(1, i) % 100'000'000).substr(i % 8);
    if (const std::size_t point = random_bits(2, i) % 9; point < text.size() && text.size() > 1)
      text[point] = '.';
    if (i % 3 == 0) text.insert(0, "-");
    const std::string row = text + ",12345678";
    const std::string_view cell(row.data(), text.size());
    double wide = 0;
    float narrow = 0;
    ASSERT_TRUE(read_short_decimal(cell, &row.back(), '.', wide)) << text;
    ASSERT_TRUE(read_short_decimal(cell, &row.back(), '.', narrow)) << text;
    ASSERT_EQ(std::bit_cast<std::uint64_t>(wide), std::bit_cast<std::uint64_t>(std::stod(text)))
        << text;
    ASSERT_EQ(narrow, std::stof(text)) << text;
  }
}

TEST(ShortDecimal, DeclinesAllElse) {
  for (const std::string text : {"", "-", ".", "-.", "1.2.3", "1,5", "1e5", "+1", "--1", "1 ",
                                 "1\xff", "1/", "1:", "123456789"}) {
    const std::string row = text + ",123456789";
    double value = 0;
    EXPECT_FALSE(read_short_decimal({row.data(), text.size()}, &row.back(), '.', value)) << text;
  }
}

}  // namespace
}  // namespace cudakit::test
