#include "array/io/value_store.hpp"

#include <algorithm>
#include <array>

#include "cpu/decimal_codes.hpp"

namespace cudakit {
namespace {

using Code = cpu::DecimalCode;
constexpr std::size_t block_size = 4096;

std::span<std::uint8_t> bytes_in(std::span<Code> codes) {
  return {reinterpret_cast<std::uint8_t*>(codes.data()), codes.size_bytes()};
}

}  // namespace

ValueStore::ValueStore(DType dtype, std::uint64_t memory)
    : element_bytes_(size_of(dtype)),
      bytes_(memory),
      run_ends_{0},
      is_packing_(dtype == DType::f64) {}

void ValueStore::append(const std::uint8_t* values, std::size_t count) {
  std::array<Code, block_size> block;
  while (count > 0 && is_packing_) {
    const std::span codes = std::span(block).first(std::min(count, block_size));
    if (cpu::pack_decimals(values, run_ends_.size() - 1, codes)) {
      bytes_.append(bytes_in(codes));
      run_ends_.back() = size_ += codes.size();
      values += codes.size() * element_bytes_;
      count -= codes.size();
    } else if (run_ends_.size() <= cpu::most_decimal_places) {
      run_ends_.push_back(size_);
    } else {
      is_packing_ = false;
    }
  }
  bytes_.append({values, count * element_bytes_});
  size_ += count;
}

void ValueStore::read(std::uint64_t first, std::size_t count, std::uint8_t* into) const {
  std::array<Code, block_size> block;
  const std::uint64_t end = first + count;
  for (std::size_t run = 0; run < run_ends_.size(); ++run) {
    for (const std::uint64_t last = std::min(end, run_ends_[run]); first < last;) {
      const std::span codes =
          std::span(block).first(std::min<std::uint64_t>(last - first, block_size));
      bytes_.read(first * sizeof(Code), bytes_in(codes));
      cpu::unpack_decimals(codes, run, into);
      first += codes.size();
      into += codes.size() * element_bytes_;
    }
  }
  if (first == end) return;
  const std::uint64_t packed = run_ends_.back();
  bytes_.read(packed * sizeof(Code) + (first - packed) * element_bytes_,
              {into, (end - first) * element_bytes_});
}

}  // namespace cudakit
