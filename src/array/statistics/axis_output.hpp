// Where results along axes go. They come a tile at a time, with all statistics together, and each
// statistic's must end up in one piece.
#pragma once

#include "array/statistics/along_axes.hpp"
#include "array/tensors/tensor_file.hpp"
#include "base/files/store.hpp"

namespace cudakit {

class AxisOutput {
 public:
  /// Each of `arrays` has its input's name and type, and its results' shape. Lines of text that are
  /// `labelled` start with their statistic's name.
  AxisOutput(std::vector<Tensor> arrays, std::vector<Statistic> wanted, const VectorOutput& output,
             bool labelled, const Options& options);

  void start_array();
  // As in an AxesJob.
  void encode(std::uint64_t first, const TileAnswers& answers, EncodedTile& encoded);
  void deliver(const EncodedTile& encoded);
  /// With no output, it returns the results.
  std::vector<Value> finish_array();
  void commit();

 private:
  [[nodiscard]] const Tensor& array() const { return arrays_[started_ - 1]; }
  [[nodiscard]] Tensor result_for(const Tensor& array, const Statistic& statistic) const;
  void encode(const Statistic& statistic, std::uint64_t first, std::span<const Answer> answers,
              std::string& bytes) const;
  void start_statistic(const Statistic& statistic);
  void end_statistic();
  void write(Bytes bytes);

  std::vector<Tensor> arrays_;
  std::vector<Statistic> wanted_;
  bool labelled_;
  char separator_ = '\t';
  std::uint64_t memory_;
  std::size_t started_ = 0;
  // At most one of these three is set.
  std::unique_ptr<Sink> one_array_;
  std::unique_ptr<TensorWriter> tensors_;
  std::optional<PackedOutput> lines_;
  std::vector<Store> waiting_;  ///< For each statistic after the first.
  std::vector<Value> values_;
};

}  // namespace cudakit
