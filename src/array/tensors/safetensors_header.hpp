// The header of a .safetensors file: a JSON object that gives each array's type, shape and place.
#pragma once

#include "array/tensors/tensor_file.hpp"

namespace cudakit {

struct SafetensorsHeader {
  struct Entry {
    std::string name{};
    std::string type{};
    std::optional<Shape> shape{};
    std::optional<Shape> offsets{};  ///< Of its start and its end, from the end of the header.
  };

  std::vector<Entry> entries{};
  TensorMetadata metadata{};
};

/// Leaves the file at the start of the data. Every entry has all of its parts, none of them
/// checked.
SafetensorsHeader read_safetensors_header(InputFile& file);

/// With its length before it. The arrays follow one another.
std::string format_safetensors_header(const std::vector<Tensor>& tensors,
                                      const TensorMetadata& metadata);

/// Nothing for one that cudakit lacks, such as F8_E4M3.
std::optional<DType> safetensors_type(std::string_view name);

}  // namespace cudakit
