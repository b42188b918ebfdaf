#include "array/tensors/tensor_file.hpp"

#include <fnmatch.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/text/text.hpp"

namespace cudakit {
namespace {

/// A name that holds brackets matches itself too.
bool matches(const std::string& name, const std::string& pattern) {
  return name == pattern || fnmatch(pattern.c_str(), name.c_str(), 0) == 0;
}

std::string shortened(const std::string& name) {
  constexpr std::size_t longest = 200;
  return name.size() > longest ? name.substr(0, longest) + "..." : name;
}

std::string the_first_of(const std::vector<std::string>& names) {
  constexpr std::size_t most = 8;
  std::vector<std::string> first;
  for (std::size_t k = 0; k < std::min(names.size(), most); ++k)
    first.push_back(shortened(names[k]));
  if (names.size() > most) first.push_back(fmt::format("and {} more", names.size() - most));
  return join(first, ", ");
}

}  // namespace

std::vector<std::string> TensorFile::select(const std::vector<std::string>& patterns) const {
  if (names_.empty()) fail("{}: it holds no arrays", name_);
  for (const std::string& pattern : patterns) {
    if (std::ranges::none_of(names_,
                             [&](const std::string& name) { return matches(name, pattern); }))
      fail("@tensor {}: {} has no such array; it has {}", pattern, name_, the_first_of(names_));
  }
  std::vector<std::string> selected;
  std::ranges::copy_if(names_, std::back_inserter(selected), [&](const std::string& name) {
    return patterns.empty() || std::ranges::any_of(patterns, [&](const std::string& each) {
             return matches(name, each);
           });
  });
  return selected;
}

std::string TensorFile::name_of(const std::string& array) const {
  // A NUL would end the message.
  return fmt::format("{}['{}']", name_, printable(shortened(array)));
}

void TensorFile::add_name(const std::string& array) {
  if (!numbers_.emplace(array, names_.size()).second) fail("{}: it is there twice", name_of(array));
  names_.push_back(array);
}

VectorFormat format_for_tensors(const VectorOutput& output, VectorFormat of_the_input) {
  const std::string extension = extension_of(without_compression(output.path));
  const bool names_text = output.format || output.path == "-" || extension == ".csv" ||
                          extension == ".tsv" || extension == ".txt";
  return format_of(output) == VectorFormat::text && !names_text ? of_the_input : format_of(output);
}

std::unique_ptr<TensorWriter> create_tensor_file(const VectorOutput& output, VectorFormat format,
                                                 const std::vector<Tensor>& tensors,
                                                 const TensorMetadata& metadata,
                                                 const Options& options) {
  for (const Tensor& tensor : tensors) require_type_in(format, tensor.outline.dtype, output.path);
  if (options.dry_run) {
    check_writable(output.path);
    return nullptr;
  }
  return format == VectorFormat::npz ? create_npz(output, tensors, metadata, options.memory)
                                     : create_safetensors(output, tensors, metadata);
}

}  // namespace cudakit
