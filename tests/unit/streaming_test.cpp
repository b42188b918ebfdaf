// The seams between slabs, shares and chunks must not show.
#include <fmt/format.h>

#include <atomic>
#include <numeric>

#include "array/io/npy_header.hpp"
#include "array/text/text_source.hpp"
#include "base/threads/pipeline.hpp"
#include "cudakit/error.hpp"
#include "support/memory_file.hpp"
#include "support/oracle.hpp"

namespace cudakit::test {
namespace {

Log& silence() {
  static Log log({});
  return log;
}

template <class T>
std::string as_bytes(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

std::string as_utf16(std::string_view ascii) {
  std::string wide = "\xff\xfe";
  for (const char character : ascii) {
    // A pair of surrogates, for a seam to fall inside.
    wide += character == '@' ? std::string("\x3d\xd8\x01\xde") : std::string{character, '\0'};
  }
  return wide;
}

TEST(TextSource, SeamsMayFallAnywhere) {
  std::string table = "id,note,value\r\n";
  std::vector<std::int32_t> values(3000);
  std::string gaps;
  for (std::size_t row = 0; row < values.size(); ++row) {
    const char* note = row % 7 == 0 ? "\"@\r\n8,8,8\r\n# \"\"x\"\"\"" : "plain";
    const bool missing = row % 501 == 500;
    values[row] = missing ? 0 : static_cast<std::int32_t>(row) - 5;
    if (missing) gaps += fmt::format(" {}", row);
    table += fmt::format("{},{},{}\r\n{}", row, note, missing ? "" : std::to_string(values[row]),
                         row % 13 == 0 ? "# a comment\r\n\r\n" : "");
  }
  const VectorInput input{.dtype = DType::i32, .text = {.column = "value"}, .skip_nan = true};
  for (const std::string& file : {table, as_utf16(table)}) {
    for (const text::ParserLimits limits :
         {text::ParserLimits{}, {1000, 1}, {997, 50, false}, {17, 5}}) {
      const auto source =
          text::open_text(memory_file(bytes_of(file)), input, pool(), silence(), limits);
      EXPECT_EQ(read_all(*source, 101), "(3000,)" + as_bytes(values) + gaps) << limits.slab_bytes;
    }
  }
}

TEST(TextSource, AnErrorInALaterSlabHasItsLine) {
  std::string column;
  for (int line = 1; line <= 5000; ++line) column += line == 4321 ? "oops\r\n" : "1.5\r\n";
  const auto source =
      text::open_text(memory_file(bytes_of(column)), {}, pool(), silence(), {101, 30});
  try {
    read_all(*source, 64);
    FAIL();
  } catch (const Error& error) {
    EXPECT_TRUE(std::string(error.what()).starts_with("memory: line 4321: 'oops'")) << error.what();
  }
}

TEST(TextSource, AZeroByteIsFoundByWhicheverThreadReadsIt) {
  for (const std::size_t at : {100U, 5000U, 700'000U, 1'500'000U, 1'999'998U}) {
    std::string rows;
    while (rows.size() < 2'000'000) rows += "1,x\n";
    rows[at / 4 * 4 + 2] = '\0';
    InputFile file = memory_file(bytes_of(rows));
    file.read_with(pool());
    try {
      read_all(*text::open_text(std::move(file), {.text = {.column = "1"}}, pool(), silence(),
                                {900'000}),
               4096);
      FAIL() << at;
    } catch (const Error& error) {
      EXPECT_NE(std::string(error.what()).find("neither .npy nor text"), std::string::npos)
          << error.what();
    }
  }
}

TEST(ReorderedSource, GivesCOrderWhateverTheSlab) {
  for (const Shape& shape : {Shape{7, 5}, {3, 1, 4, 5}, {2, 3000}, {3000, 2}, {1500, 3, 2}}) {
    const Outline outline{DType::u32, shape, false, true};
    std::vector<std::uint32_t> in_order(outline.size());
    std::iota(in_order.begin(), in_order.end(), 0);
    std::vector<std::uint32_t> stored(in_order.size());
    for (const std::uint32_t index : in_order) {
      std::uint64_t position = 0;
      std::uint64_t rest = index;
      for (std::size_t axis = shape.size(); axis-- > 0; rest /= shape[axis]) {
        position = position * shape[axis] + rest % shape[axis];
      }
      stored[position] = index;
    }
    const std::string file = format_npy_header(outline) + as_bytes(stored);
    for (const std::size_t slab_bytes : {4U, 44U, 100U, 5000U, 1U << 20}) {
      const auto source = in_c_order(open_npy(memory_file(bytes_of(file))), pool(), slab_bytes);
      EXPECT_EQ(read_all(*source, 13), format_shape(outline) + as_bytes(in_order)) << slab_bytes;
    }
  }
}

TEST(Lanes, DeliversInOrderUpToTheEarliestFailure) {
  for (const unsigned lanes : {1U, 2U, 7U}) {
    std::vector<int> held(lanes);
    int next = 0;
    std::vector<int> delivered;
    const PipelineSteps steps{[&](std::size_t lane) { return (held[lane] = next++) < 1000; },
                              [&](std::size_t lane) {
                                if (held[lane] == 500)
                                  std::this_thread::sleep_for(std::chrono::milliseconds(5));
                                if (held[lane] >= 500)
                                  throw std::runtime_error(std::to_string(held[lane]));
                              },
                              [&](std::size_t lane) { delivered.push_back(held[lane]); }};
    try {
      run_pipeline(lanes, steps);
      FAIL();
    } catch (const std::runtime_error& error) {
      EXPECT_STREQ(error.what(), "500");
    }
    std::vector<int> expected(500);
    std::iota(expected.begin(), expected.end(), 0);
    EXPECT_EQ(delivered, expected);
  }
}

}  // namespace
}  // namespace cudakit::test
