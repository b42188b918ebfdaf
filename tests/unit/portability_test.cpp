// What compilers and processors are free to do differently. scripts/test-ports runs these on
// aarch64, where char is unsigned, long double is wider and multiply-add is fused by default.
#include <gtest/gtest.h>

#include "array/promotion.hpp"
#include "base/text/text.hpp"

namespace cudakit::test {
namespace {

TEST(Portability, AProductIsRoundedBeforeItIsAdded) {
  const volatile double nearly_one = 1 + 0x1p-30;
  EXPECT_EQ(nearly_one * nearly_one - 1, 0x1p-29);  // Fused, it would keep 2^-60.
}

TEST(Portability, BytesPast127AreTextWhateverTheSignOfChar) {
  EXPECT_EQ(printable("caf\xc3\xa9"), "caf\xc3\xa9");
  EXPECT_EQ(printable("a\xff").find('\xff'), std::string::npos);
  EXPECT_EQ(lower_case("\xc3\x89X"), "\xc3\x89x");
}

TEST(Portability, AScalarKeepsAll64Bits) {
  const Scalar largest{UINT64_MAX};
  EXPECT_EQ(element_of(largest, DType::u64).value_or(AnyElement{}).bits, UINT64_MAX);
  EXPECT_FALSE(element_of(largest, DType::i64));
  EXPECT_EQ(describe_misfit(largest, DType::i64).substr(0, 21), "18446744073709551615 ");
}

}  // namespace
}  // namespace cudakit::test
