#include "array/io/source.hpp"
#include "array/promotion.hpp"
#include "base/errors.hpp"
#include "gpu/gpu.hpp"

namespace cudakit {
namespace {

class MemorySource final : public Source {
 public:
  explicit MemorySource(const ShapedElements& array)
      : Source("the array", {array.elements.dtype, array.shape}),
        data_(static_cast<const std::uint8_t*>(array.elements.data)),
        is_on_device_(gpu::device_holding(data_).has_value()) {}

  [[nodiscard]] bool is_sequential() const override { return false; }

  std::size_t read(std::uint64_t first, std::size_t count, std::uint8_t* into) override {
    const std::size_t size = size_of(outline_.dtype);
    count = std::min<std::uint64_t>(count, outline_.size() - first);
    if (is_on_device_) {
      gpu::copy_memory(data_ + first * size, {into, count * size});
    } else {
      std::copy_n(data_ + first * size, count * size, into);
    }
    if (outline_.dtype == DType::boolean) make_booleans({into, count});
    return count;
  }

 private:
  const std::uint8_t* data_;
  bool is_on_device_;
};

}  // namespace

std::unique_ptr<Source> open_memory(const ShapedElements& array) {
  auto source = std::make_unique<MemorySource>(array);
  if (!is_addressable(array.shape) || source->outline().size() != array.elements.size)
    fail("the array has {} elements, and its shape is {}", array.elements.size,
         format_shape(source->outline()));
  if (const auto holder = gpu::device_holding(array.elements.data)) gpu::wait_for_device(*holder);
  return source;
}

}  // namespace cudakit
