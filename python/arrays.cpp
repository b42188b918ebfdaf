#include "arrays.hpp"

#include <algorithm>

#include "array/outline.hpp"
#include "base/buffer.hpp"
#include "base/errors.hpp"
#include "core/element.hpp"
#include "gpu/gpu.hpp"

namespace cudakit::python {
namespace {

nb::dlpack::dtype dlpack_type(DType dtype) {
  using Code = nb::dlpack::dtype_code;
  Code code = is_float(dtype) ? Code::Float : (kind_of(dtype) == 'u' ? Code::UInt : Code::Int);
  if (dtype == DType::bf16) code = Code::Bfloat;
  if (dtype == DType::boolean) code = Code::Bool;
  return {static_cast<std::uint8_t>(code), static_cast<std::uint8_t>(8 * size_of(dtype)), 1};
}

[[noreturn]] void refuse_object(nb::handle object, std::string_view name) {
  const nb::str type = nb::inst_name(object);
  if (!nb::hasattr(object, "__dlpack__"))
    fail_usage("{} is a {}, and not an array with __dlpack__, as NumPy, PyTorch and CuPy have",
               name, type.c_str());
  try {
    object.attr("__dlpack__")();
  } catch (const nb::python_error& error) {
    fail_usage("{} cannot be shared: {}", name, nb::str(error.value()).c_str());
  }
  fail_usage("{} is a {} that cannot be shared through DLPack", name, type.c_str());
}

bool is_in_c_order(const nb::ndarray<nb::ro>& array) {
  std::int64_t expected = 1;
  for (std::size_t axis = array.ndim(); axis-- > 0 && array.size() > 0;) {
    if (array.shape(axis) > 1 && array.stride(axis) != expected) return false;
    expected *= static_cast<std::int64_t>(array.shape(axis));
  }
  return true;
}

}  // namespace

Array Array::of(nb::handle object, std::string_view name, bool is_written) {
  const auto array = std::make_shared<nb::ndarray<nb::ro>>();
  if (!nb::hasattr(object, "__dlpack__") || !nb::try_cast(object, *array, false))
    refuse_object(object, name);
  if (nb::ndarray<> writable; is_written && !nb::try_cast(object, writable, false))
    fail_usage("{} is read-only", name);
  const auto* type = std::ranges::find(
      type_facts, array->dtype(), [](const TypeFacts& each) { return dlpack_type(each.dtype); });
  if (type == std::end(type_facts)) {
    fail_usage("{} has the type {}; cudakit takes integers, and floats of 16 to 64 bits", name,
               nb::str(nb::getattr(object, "dtype", nb::none())).c_str());
  }
  if (!is_in_c_order(*array))
    fail_usage("{} is not contiguous in C order; copy it with ascontiguousarray() or .contiguous()",
               name);
  auto* data = static_cast<std::uint8_t*>(const_cast<void*>(array->data()));
  if (reinterpret_cast<std::uintptr_t>(data) % type->size != 0)
    fail_usage("{} is not aligned to its elements; copy it", name);
  const int device = array->device_type();
  if (device != nb::device::cpu::value && device != nb::device::cuda::value &&
      device != nb::device::cuda_host::value)
    fail_usage(
        "{} is on a device of DLPack's kind {}; cudakit takes the host's memory, and a CUDA GPU's "
        "own",
        name, device);
  return {{array, data},
          type->dtype,
          Shape(array->shape_ptr(), array->shape_ptr() + array->ndim()),
          device == nb::device::cuda::value ? std::optional(array->device_id()) : std::nullopt};
}

Array Array::allocate(DType dtype, Shape shape, std::optional<int> gpu) {
  Array array{nullptr, dtype, std::move(shape), gpu};
  const std::size_t size = array.size() * size_of(dtype);
  if (gpu) {
    array.data = gpu::allocate_on_device(*gpu, size);
  } else {
    const auto buffer = std::make_shared<Buffer>(size);
    array.data = {buffer, buffer->data()};
  }
  return array;
}

std::size_t Array::size() const {
  return Outline{dtype, shape}.size();
}

std::span<std::uint8_t> Array::bytes() const {
  return {data.get(), size() * size_of(dtype)};
}

Array Array::copy_to(std::optional<int> other_gpu) const {
  if (gpu == other_gpu) return *this;
  if (gpu) gpu::wait_for_device(*gpu);
  const Array copy = allocate(dtype, shape, other_gpu);
  gpu::copy_memory(data.get(), copy.bytes());
  return copy;
}

nb::object Array::exported() const {
  const nb::capsule owner(new Array(*this),
                          [](void* copy) noexcept { delete static_cast<Array*>(copy); });
  const std::vector<std::size_t> sizes(shape.begin(), shape.end());
  return nb::ndarray<nb::array_api>(
             data.get(), sizes.size(), sizes.data(), owner, nullptr, dlpack_type(dtype),
             gpu ? nb::device::cuda::value : nb::device::cpu::value, gpu.value_or(0))
      .cast();
}

}  // namespace cudakit::python
