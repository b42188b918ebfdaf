#include <algorithm>

#include "array/tensors/safetensors_header.hpp"
#include "base/errors.hpp"
#include "base/files/spool.hpp"
#include "base/text/text.hpp"

namespace cudakit {
namespace {

class SafetensorsFile final : public TensorFile {
 public:
  explicit SafetensorsFile(InputFile file)
      : TensorFile(file.name(), VectorFormat::safetensors), file_(std::move(file)) {
    SafetensorsHeader header = read_safetensors_header(file_);
    metadata_ = std::move(header.metadata);
    for (SafetensorsHeader::Entry& entry : header.entries) {
      add_name(entry.name);
      const Shape offsets = entry.offsets.value_or(Shape(2));
      arrays_.push_back({std::move(entry.name), std::move(entry.type),
                         entry.shape.value_or(Shape{}), offsets[0], offsets[1]});
      check_size(arrays_.back());
    }
    if (!file_.remaining()) {
      // No more is unpacked than the header claims, and one byte to show whether more follows.
      check_places(std::nullopt);
      std::uint64_t claimed = 0;
      for (const Array& array : arrays_) claimed = std::max(claimed, array.end);
      file_ = spooled(file_, claimed + 1);
    }
    check_places(file_.remaining());
  }

  Outline outline_of(const std::string& name) override {
    const Array& array = arrays_[number_of(name)];
    const std::optional<DType> dtype = safetensors_type(array.type);
    if (!dtype) {
      fail("{}: its type, {}, is not supported; choose other arrays with @tensor", name_of(name),
           printable(array.type.substr(0, 32)));
    }
    return {*dtype, array.shape};
  }

  std::unique_ptr<Source> open(const std::string& name) override {
    const Array& array = arrays_[number_of(name)];
    return open_binary(file_.part(name_of(name), array.start, array.end - array.start),
                       outline_of(name));
  }

 private:
  struct Array {
    std::string name;
    std::string type;
    Shape shape;
    std::uint64_t start;
    std::uint64_t end;
  };

  void check_size(const Array& array) const {
    if (array.end < array.start) fail("{}: its data_offsets run backwards", name_of(array.name));
    const std::optional<DType> dtype = safetensors_type(array.type);
    if (!dtype) return;
    const Outline outline{*dtype, array.shape};
    if (!is_addressable(array.shape) ||
        outline.size() * size_of(*dtype) != array.end - array.start) {
      fail("{}: its shape, {} of {}, does not fit the {} that its data_offsets give",
           name_of(array.name), format_shape(outline), cudakit::name_of(*dtype),
           counted(array.end - array.start, "byte"));
    }
  }

  /// The format has the arrays fill the rest of the file exactly, whose `size` may be unknown.
  void check_places(std::optional<std::uint64_t> size) const {
    std::vector<const Array*> in_order;
    in_order.reserve(arrays_.size());
    for (const Array& array : arrays_) in_order.push_back(&array);
    std::ranges::sort(in_order, {},
                      [](const Array* array) { return std::pair(array->start, array->end); });
    std::uint64_t reached = 0;
    for (const Array* array : in_order) {
      if (size && array->end > *size) {
        fail("{}: the file is cut short: the array ends at byte {} of the data, which has {}",
             name_of(array->name), array->end, *size);
      }
      if (array->start != reached) {
        fail("{}: its data_offsets {} the array before it", name_of(array->name),
             array->start < reached ? "overlap" : "leave a gap after");
      }
      reached = array->end;
    }
    if (reached < size.value_or(0))
      fail("{}: its header accounts for {} bytes of data, and it has more", name(), reached);
  }

  InputFile file_;
  std::vector<Array> arrays_;
};

class SafetensorsWriter final : public TensorWriter {
 public:
  SafetensorsWriter(const VectorOutput& output, const std::vector<Tensor>& tensors,
                    const TensorMetadata& metadata)
      : file_(output.path, output.permissions) {
    std::uint64_t bytes = 0;
    for (const Tensor& tensor : tensors)
      bytes += tensor.outline.size() * size_of(tensor.outline.dtype);
    file_.require_room(bytes);
    file_.write(bytes_of(format_safetensors_header(tensors, metadata)));
  }

  void next_array() override {}
  void write(Bytes elements) override { file_.write(elements); }
  void commit() override { file_.commit(); }

 private:
  PackedOutput file_;
};

}  // namespace

std::unique_ptr<TensorFile> open_safetensors(InputFile file) {
  return std::make_unique<SafetensorsFile>(std::move(file));
}

std::unique_ptr<TensorWriter> create_safetensors(const VectorOutput& output,
                                                 const std::vector<Tensor>& tensors,
                                                 const TensorMetadata& metadata) {
  return std::make_unique<SafetensorsWriter>(output, tensors, metadata);
}

}  // namespace cudakit
