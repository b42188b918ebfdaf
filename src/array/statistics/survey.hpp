// The statistics of some series of values: an array, a table's columns, or the lines along an axis.
// The caller shows it all of the values, in any order, once for each pass that it asks for.
#pragma once

#include <deque>

#include "array/io/skipping.hpp"
#include "array/outline.hpp"
#include "array/reference/ranks.hpp"
#include "array/reference/tally.hpp"
#include "array/statistics/binning.hpp"
#include "array/statistics/radix_selection.hpp"

namespace cudakit {

/// Where a thread has its work done.
struct Lane {
  std::size_t index;
  VectorBackend& backend;
  Report& report;
  ThreadPool& pool;  ///< For what only the host does.
};

/// Consecutive values of one series.
struct Stretch {
  std::size_t series = 0;
  std::uint64_t first = 0;
  std::uint64_t count = 0;
  Operand values{};
  const void* on_host =
      nullptr;  ///< Of values on a GPU: a copy, if they are to be verified or binned.
  std::span<const std::size_t> gaps{};
  void* spare = nullptr;  ///< As large as the values, if NaNs are to be skipped.
};

std::vector<double> percents_in(const Statistics& request);

class Survey {
 public:
  struct Plan {
    DType dtype = DType::f32;
    std::size_t series = 1;
    std::uint64_t length = 0;  ///< Of each; 0 if it is not known.
    unsigned lanes = 1;
    bool on_gpu = false;
    bool skip_nan = false;
    bool verifying = false;
    std::string name{};                    ///< Of the input, for an error.
    std::optional<Shape> fortran_shape{};  ///< Of an array whose values come in that order.
    std::vector<DType> types{};            ///< Of each series, unless all have `dtype`.
  };

  Survey(const Statistics& request, Plan plan);

  static bool takes_several_passes(const Statistics& request);

  [[nodiscard]] const Statistics& request() const { return request_; }
  [[nodiscard]] const Plan& plan() const { return plan_; }
  [[nodiscard]] DType type_of(std::size_t series) const { return series_[series].dtype; }

  /// Each lane may have a call under way.
  void take(const Stretch& stretch, const Lane& lane);
  /// Ends a pass, and returns whether another is needed.
  bool end_pass();

  [[nodiscard]] std::uint64_t count(std::size_t series) const { return findings(series).count; }
  [[nodiscard]] std::uint64_t skipped(std::size_t series) const { return findings(series).skipped; }
  /// NaN for one that needs a value, of a series that has none.
  [[nodiscard]] Answer answer(std::size_t series, const Statistic& statistic) const;
  [[nodiscard]] std::optional<std::uint64_t> first_non_finite(std::size_t series) const;
  [[nodiscard]] std::optional<Distribution> distribution(std::size_t series) const;

  // These are for a survey that is verifying.
  [[nodiscard]] const ReferenceTally& reference(std::size_t series) const {
    return *findings(series).reference;
  }
  [[nodiscard]] ReferenceTally::Verdict judge(std::size_t series, const Statistic& statistic,
                                              const Answer& found,
                                              std::optional<double> bound = {}) const;

 private:
  /// What the first pass finds, on one lane.
  struct Findings {
    Totals totals{};
    std::uint64_t count = 0;
    std::uint64_t skipped = 0;
    std::unique_ptr<ReferenceTally> reference{};
  };

  struct Series {
    DType dtype{};
    std::vector<Findings> of_lane;  ///< After the first pass, one has them all.
    std::optional<RadixSelection> selection;
    std::optional<ReferenceRanks> ranks;
    std::optional<Binning> binning;
    bool ranks_are_counted = false;
  };

  [[nodiscard]] const Findings& findings(std::size_t series) const {
    return series_[series].of_lane[0];
  }
  void take_totals(const Stretch& stretch, const ReduceJob& all, const KeptValues* kept,
                   const Lane& lane);
  bool end_pass_of(Series& series) const;

  const Statistics& request_;
  Plan plan_;
  AccumulatorSet keeps_;
  std::vector<double> percents_;
  std::deque<Series> series_;
  bool is_first_pass_ = true;
};

}  // namespace cudakit
