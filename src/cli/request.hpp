#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cudakit/cudakit.hpp"
#include "sweep/compare.hpp"

namespace cudakit::cli {

/// What the command line asks for.
struct Request {
  std::string command;
  Options options;
  bool json = false;
  bool quiet = false;
  bool verbose = false;
  std::string log_file;
  std::vector<std::string> warnings;  ///< About the command line itself.

  std::vector<std::string> inputs;
  std::size_t inputs_after_dashes = 0;  ///< How many of them, at the end, came after "--".
  std::string output;

  bool generate = false;
  Generated generated;
  VectorInput vectors;           ///< How to read the files.
  std::optional<Scalar> scalar;  ///< --scalar, or scale's --factor.
  std::optional<VectorFormat> out_format;
  std::optional<DType> out_dtype;
  WeightedSum weighted;
  Statistics statistics{{Reduction::sum}};
  bool labelled = false;  ///< Each statistic is shown with its name.

  std::optional<Correction> correction;
  std::string correction_option;  ///< The first that gave it.
  Choosing choosing;
  std::optional<Meter> meter;
  std::string choosing_option;  ///< The last that only a way of choosing takes.
  bool stats = false;
  std::string preview;
  ImageFiles images;
  std::string files_from;
  bool nul_separated = false;

  sweep::SweepRequest sweep;
  std::string csv;
  std::string plot;
  double threshold = sweep::default_threshold;
};

}  // namespace cudakit::cli
