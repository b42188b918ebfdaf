#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <vector>

#include "gpu/launch.hpp"

namespace cudakit::test {

/// Set for compute-sanitizer, under which kernels are up to thousands of times slower.
inline bool small_inputs() {
  return std::getenv("CUDAKIT_TEST_SMALL") != nullptr;
}

inline std::array<std::size_t, 6> lengths() {
  return {0, 1, 31, 32, 33, small_inputs() ? 17'011U : 1'000'003U};
}

constexpr std::array<unsigned, 5> blocks{1, 33, 256, 1000, 1024};
constexpr std::uint8_t poison = 0xcd;

inline const gpu::Properties& device() {
  static const gpu::Properties properties = gpu::properties_of(0);
  return properties;
}

inline Options launch_options(const gpu::Rung& rung, unsigned block) {
  return {.block = Block{block}, .kernel = std::string(rung.name)};
}

/// An array that starts `offset` elements into its allocation and ends where that does, so that
/// the sanitizer sees a read past it. An output also has a poisoned guard zone at each end.
template <class T>
class DeviceArray {
 public:
  static DeviceArray input(const gpu::Stream& stream, const std::vector<T>& values,
                           std::size_t offset = 0) {
    DeviceArray array(stream, values.size(), offset, 0);
    stream.copy(array.data(), values.data(), values.size() * sizeof(T));
    return array;
  }

  static DeviceArray output(const gpu::Stream& stream, std::size_t n, std::size_t offset = 0) {
    constexpr std::size_t guard = 64;
    DeviceArray array(stream, n, guard + offset, guard);
    stream.fill(array.memory_.data(), poison, array.memory_.size());
    return array;
  }

  [[nodiscard]] T* data() const { return memory_.as<T>() + before_; }

  /// Of an output. Checks the guard zones too.
  [[nodiscard]] std::vector<T> download() const {
    std::vector<std::uint8_t> all(memory_.size());
    stream_->copy(all.data(), memory_.data(), all.size());
    stream_->wait();
    const auto first = all.begin() + static_cast<std::ptrdiff_t>(before_ * sizeof(T));
    const auto end = first + static_cast<std::ptrdiff_t>(n_ * sizeof(T));
    const auto untouched = [](std::uint8_t byte) { return byte == poison; };
    EXPECT_TRUE(std::all_of(all.begin(), first, untouched)) << "wrote before the start";
    EXPECT_TRUE(std::all_of(end, all.end(), untouched)) << "wrote past the end";
    std::vector<T> values(n_);
    std::copy(first, end, reinterpret_cast<std::uint8_t*>(values.data()));
    return values;
  }

 private:
  DeviceArray(const gpu::Stream& stream, std::size_t n, std::size_t before, std::size_t after)
      : stream_(&stream), n_(n), before_(before), memory_((before + n + after) * sizeof(T)) {}

  const gpu::Stream* stream_;
  std::size_t n_;
  std::size_t before_;
  gpu::DeviceBuffer memory_;
};

}  // namespace cudakit::test
