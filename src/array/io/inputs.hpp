// The files of add, scale and reduce: what each is, and the sources that they give.
#pragma once

#include "array/tensors/tensor_file.hpp"
#include "ops/operations.hpp"

namespace cudakit {

class Inputs {
 public:
  /// Fails on a wrong request, before anything is opened. The operation takes `least` to `most`
  /// files.
  static void check(const Operation& operation, const VectorInput& input, std::size_t least,
                    std::size_t most);

  /// Reads the first bytes of each, and the directory of a file of tensors. With no files, it has
  /// `generated` operands.
  Inputs(const Operation& operation, const VectorInput& input, std::size_t generated,
         ThreadPool& pool, Log& log);

  /// Empty unless the inputs are such files, as then they all are.
  [[nodiscard]] const std::vector<std::unique_ptr<TensorFile>>& tensor_files() const {
    return tensor_files_;
  }
  /// Of the arrays that were asked for, which each of those files has.
  [[nodiscard]] const std::vector<std::string>& tensor_names() const { return tensor_names_; }

  /// The one array of each input. It can be called once.
  Sources open(Columns columns = Columns::together);
  /// The array of that name in each file of tensors.
  [[nodiscard]] Sources open(const std::string& tensor) const;

 private:
  void open_tensor_files();

  const VectorInput& input_;
  std::size_t generated_;
  ThreadPool& pool_;
  Log& log_;
  std::vector<InputFile> files_;
  std::vector<VectorFormat> formats_;
  std::vector<std::unique_ptr<TensorFile>> tensor_files_;
  std::vector<std::string> tensor_names_;
};

}  // namespace cudakit
