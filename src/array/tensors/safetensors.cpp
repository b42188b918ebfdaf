#include <algorithm>

#include "array/tensors/safetensors_header.hpp"
#include "base/errors.hpp"
#include "base/text/text.hpp"

namespace cudakit {
namespace {

class SafetensorsFile final : public TensorFile {
 public:
  SafetensorsFile(InputFile file, Log& log)
      : TensorFile(file.name(), VectorFormat::safetensors), file_(std::move(file)), log_(log) {
    SafetensorsHeader header = read_safetensors_header(file_);
    metadata_ = std::move(header.metadata);
    for (SafetensorsHeader::Entry& entry : header.entries) {
      add_name(entry.name);
      const Shape offsets = entry.offsets.value_or(Shape(2));
      arrays_.push_back({std::move(entry.name), std::move(entry.type),
                         entry.shape.value_or(Shape{}), offsets[0], offsets[1]});
      check_size(arrays_.back());
    }
    check_places();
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
                       outline_of(name), log_);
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

  /// The format has the arrays fill the rest of the file exactly.
  void check_places() const {
    std::vector<const Array*> in_order;
    in_order.reserve(arrays_.size());
    for (const Array& array : arrays_) in_order.push_back(&array);
    std::ranges::sort(in_order, {},
                      [](const Array* array) { return std::pair(array->start, array->end); });
    const std::uint64_t size = file_.remaining().value_or(0);
    std::uint64_t reached = 0;
    for (const Array* array : in_order) {
      if (array->end > size) {
        fail("{}: the file is cut short: the array ends at byte {} of the data, which has {}",
             name_of(array->name), array->end, size);
      }
      if (array->start != reached) {
        fail("{}: its data_offsets {} the array before it", name_of(array->name),
             array->start < reached ? "overlap" : "leave a gap after");
      }
      reached = array->end;
    }
    if (reached < size)
      fail("{}: its header accounts for {} bytes of data, and it has {}", name(), reached, size);
  }

  InputFile file_;
  Log& log_;
  std::vector<Array> arrays_;
};

class SafetensorsWriter final : public TensorWriter {
 public:
  SafetensorsWriter(const std::string& path, const std::vector<Tensor>& tensors,
                    const TensorMetadata& metadata)
      : file_(path) {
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

std::unique_ptr<TensorFile> open_safetensors(InputFile file, Log& log) {
  return std::make_unique<SafetensorsFile>(std::move(file), log);
}

std::unique_ptr<TensorWriter> create_safetensors(const std::string& path,
                                                 const std::vector<Tensor>& tensors,
                                                 const TensorMetadata& metadata) {
  return std::make_unique<SafetensorsWriter>(path, tensors, metadata);
}

}  // namespace cudakit
