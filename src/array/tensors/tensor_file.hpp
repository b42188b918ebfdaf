// Files of named arrays: .npz and .safetensors.
#pragma once

#include <map>

#include "array/io/sink.hpp"
#include "array/io/source.hpp"

namespace cudakit {

struct Tensor {
  std::string name;
  Outline outline;
};

using TensorMetadata = std::vector<std::pair<std::string, std::string>>;

class TensorFile {
 public:
  virtual ~TensorFile() = default;

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] VectorFormat format() const { return format_; }
  [[nodiscard]] const TensorMetadata& metadata() const { return metadata_; }
  /// Of the arrays that match any of the patterns, or with none of all, in the file's order.
  [[nodiscard]] std::vector<std::string> select(const std::vector<std::string>& patterns) const;

  /// These fail on an array that cannot be read. A source may outlive the file.
  virtual Outline outline_of(const std::string& array) = 0;
  virtual std::unique_ptr<Source> open(const std::string& array) = 0;

  /// As errors call one of its arrays.
  [[nodiscard]] std::string name_of(const std::string& array) const;

 protected:
  TensorFile(std::string name, VectorFormat format) : name_(std::move(name)), format_(format) {}

  /// The arrays are numbered in the order that they are added.
  void add_name(const std::string& array);
  [[nodiscard]] std::size_t number_of(const std::string& array) const { return numbers_.at(array); }

  TensorMetadata metadata_;

 private:
  std::string name_;
  VectorFormat format_;
  std::vector<std::string> names_;
  std::map<std::string, std::size_t> numbers_;
};

/// Takes the arrays that it was opened with, each whole before the next, in C order.
class TensorWriter {
 public:
  virtual ~TensorWriter() = default;

  /// Starts the next array. Its elements go to write().
  virtual void next_array() = 0;
  virtual void write(Bytes elements) = 0;
  /// The file appears only now.
  virtual void commit() = 0;
};

/// The next array of a writer.
class TensorSink final : public Sink {
 public:
  explicit TensorSink(TensorWriter& writer) : writer_(writer) { writer.next_array(); }

  void write(Bytes encoded) override { writer_.write(encoded); }
  void commit(std::uint64_t /*n*/) override {}

 private:
  TensorWriter& writer_;
};

constexpr bool holds_tensors(VectorFormat format) {
  return format == VectorFormat::npz || format == VectorFormat::safetensors;
}

/// What `output` asks for; but with a name that says nothing, that of the input.
VectorFormat format_for_tensors(const VectorOutput& output, VectorFormat of_the_input);

/// A pipe is copied to $TMPDIR.
std::unique_ptr<TensorFile> open_npz(InputFile file, Log& log);
std::unique_ptr<TensorFile> open_safetensors(InputFile file);

/// It keeps up to `memory` bytes before it turns to $TMPDIR.
std::unique_ptr<TensorWriter> create_npz(const VectorOutput& output, std::vector<Tensor> tensors,
                                         const TensorMetadata& metadata, std::uint64_t memory);
std::unique_ptr<TensorWriter> create_safetensors(const VectorOutput& output,
                                                 const std::vector<Tensor>& tensors,
                                                 const TensorMetadata& metadata);

/// Fails on a type that the format lacks. In a dry run it only checks, and gives null.
std::unique_ptr<TensorWriter> create_tensor_file(const VectorOutput& output, VectorFormat format,
                                                 const std::vector<Tensor>& tensors,
                                                 const TensorMetadata& metadata,
                                                 const Options& options);

}  // namespace cudakit
