#pragma once

#include <cstddef>
#include <cstdint>

#include <memory>
#include <span>
#include <string_view>
#include <utility>

namespace cudakit {

using Bytes = std::span<const std::uint8_t>;

inline Bytes bytes_of(std::string_view text) {
  return {reinterpret_cast<const std::uint8_t*>(text.data()), text.size()};
}

inline std::string_view text_of(Bytes bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

/// Uninitialised memory. Unlike a vector, it costs no pass to clear it.
class Buffer {
 public:
  Buffer() = default;
  explicit Buffer(std::size_t size);
  Buffer(Buffer&& other) noexcept
      : data_(std::move(other.data_)), size_(std::exchange(other.size_, 0)) {}
  Buffer& operator=(Buffer&& other) noexcept {
    data_ = std::move(other.data_);
    size_ = std::exchange(other.size_, 0);
    return *this;
  }
  ~Buffer() = default;

  static Buffer copy_of(Bytes bytes);
  /// The memory that a buffer of that size takes up.
  static std::size_t footprint(std::size_t size);

  [[nodiscard]] std::uint8_t* data() const { return data_.get(); }
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] std::span<std::uint8_t> span() const { return {data(), size_}; }
  template <class T>
  [[nodiscard]] T* as() const {
    return reinterpret_cast<T*>(data());
  }

  /// Keeps the contents. Shrinking gives no memory back.
  void resize(std::size_t size);

 private:
  struct Free {
    std::size_t block_size;  ///< 0 for memory from malloc.
    void operator()(std::uint8_t* data) const;
  };
  std::unique_ptr<std::uint8_t, Free> data_{nullptr, Free{0}};
  std::size_t size_ = 0;
};

}  // namespace cudakit
