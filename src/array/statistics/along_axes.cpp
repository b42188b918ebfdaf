#include "array/statistics/along_axes.hpp"

#include <algorithm>
#include <numeric>

#include "array/chunk_stream.hpp"
#include "array/statistics/short_lines.hpp"
#include "array/statistics/survey.hpp"
#include "array/statistics/tiling.hpp"
#include "base/threads/machine.hpp"
#include "base/threads/pipeline.hpp"
#include "base/threads/stage.hpp"
#include "core/tally.hpp"

namespace cudakit {
namespace {

using Order = Tiling::Order;

/// A row of these is a read of 16 KiB or so, and their totals stay in the L2 cache.
constexpr std::size_t most_lines = 4096;
/// Of lines that each have a selection's counters, or a reference.
constexpr std::size_t most_heavy_lines = 256;
/// From here on, a Survey's cost for each stretch is less than that of moving the lines side by
/// side.
constexpr std::size_t long_stretch = 1024;
/// This many neighbours fill the SIMD registers as they lie.
constexpr std::uint64_t enough_neighbours = 16;

struct Worker {
  Buffer block;
  Buffer other;
  std::unique_ptr<VectorBackend> backend;
  Report report{};
  std::vector<double> totals{};
};

/// The work on one tile, which its workers share.
class Tile {
 public:
  Tile(const AxesJob& job, const Tiling& tiling, Tiling::Range lines, std::span<Worker> workers,
       bool on_gpu, TileAnswers& answers)
      : job_(job),
        tiling_(tiling),
        lines_(lines),
        workers_(workers),
        on_gpu_(on_gpu),
        answers_(answers) {
    answers.resize(job.request.wanted.size());
    for (std::vector<Answer>& row : answers) row.resize(lines.count);
  }

  std::string reduce() {
    const bool is_whole = tiling_.blocks_in_a_tile() == 1;
    const bool are_short =
        tiling_.places_of(0).count < long_stretch || tiling_.neighbours() >= enough_neighbours;
    std::vector<std::size_t> all(lines_.count);
    std::iota(all.begin(), all.end(), 0);
    Statistics totals{.ddof = job_.request.ddof};
    Statistics quantiles;
    for (const Statistic& each : job_.request.wanted)
      (percent_of(each) ? quantiles : totals).wanted.push_back(each);

    if (!totals.wanted.empty()) survey(totals, are_short ? total_side_by_side() : all);
    if (!quantiles.wanted.empty())
      is_whole&& are_short ? select_in_memory() : survey(quantiles, all);
    return job_.verifying ? find_mismatch(all) : "";
  }

 private:
  /// Calls `work(values, places, worker)` with each block.
  template <class Work>
  void for_each_block(Order order, const Work& work) {
    std::uint64_t next = 0;
    std::vector<std::uint64_t> taken(workers_.size());
    run_pipeline(static_cast<unsigned>(workers_.size()),
                 {[&](std::size_t k) { return (taken[k] = next++) < tiling_.blocks_in_a_tile(); },
                  [&](std::size_t k) {
                    Worker& worker = workers_[k];
                    const Tiling::Range places = tiling_.places_of(taken[k]);
                    work(timed("read", worker.report.timing_ms.read,
                               [&] {
                                 return tiling_.read(job_.source, {lines_, places}, order,
                                                     worker.block.data(), worker.other.data());
                               }),
                         places, k);
                  },
                  {}});
  }

  /// Returns the lines that it could not do exactly.
  std::vector<std::size_t> total_side_by_side() {
    const auto totals_of = [&](std::size_t k) {
      return LineTotals{workers_[k].totals.data(), lines_.count};
    };
    for (Worker& worker : workers_) worker.totals.assign(LineTotals::fields * lines_.count, 0);
    for_each_block(
        Order::side_by_side, [&](const void* values, Tiling::Range places, std::size_t k) {
          workers_[k].backend->run(
              LinesJob{dtype_, values, places.count, places.first,
                       accumulators_for(job_.request.wanted), job_.skip_nan, totals_of(k)},
              workers_[k].report);
        });
    const LineTotals totals = totals_of(0);
    for (std::size_t k = 1; k < workers_.size(); ++k) totals.merge(totals_of(k));
    for (std::size_t k = 0; k < answers_.size(); ++k) {
      const Statistic& statistic = job_.request.wanted[k];
      if (!percent_of(statistic))
        short_lines_.answer(std::get<Reduction>(statistic), totals, answers_[k]);
    }
    std::vector<std::size_t> lost;
    for (std::size_t line = 0; line < lines_.count; ++line) {
      if (totals.at(LineTotals::lost, line) != 0) lost.push_back(line);
    }
    return lost;
  }

  void select_in_memory() {
    std::vector<std::span<Answer>> rows;
    for (std::size_t k = 0; k < answers_.size(); ++k) {
      if (percent_of(job_.request.wanted[k])) rows.emplace_back(answers_[k]);
    }
    for_each_block(Order::line_by_line,
                   [&](const void* values, Tiling::Range /*places*/, std::size_t k) {
                     const Stage stage("kernel", workers_[k].report.timing_ms.kernel);
                     short_lines_.find_quantiles(values, percents_in(job_.request), rows);
                   });
  }

  [[nodiscard]] Survey::Plan plan_for(std::size_t lines, bool verifying) const {
    return {dtype_,
            lines,
            tiling_.line_length(),
            static_cast<unsigned>(workers_.size()),
            on_gpu_,
            job_.skip_nan,
            verifying,
            job_.source.name()};
  }

  void complete(Survey& survey, const std::vector<std::size_t>& lines) {
    ThreadPool no_other_threads(1);
    do {
      for_each_block(Order::line_by_line, [&](const std::uint8_t* values, Tiling::Range places,
                                              std::size_t k) {
        Worker& worker = workers_[k];
        void* spare = (values == worker.block.data() ? worker.other : worker.block).data();
        for (std::size_t series = 0; series < lines.size(); ++series) {
          const Operand line = Operand{values}.from(lines[series] * places.count, dtype_);
          survey.take({series, places.first, places.count, line, nullptr, {}, spare},
                      {k, *worker.backend, worker.report, no_other_threads});
        }
      });
    } while (survey.end_pass());
  }

  void survey(const Statistics& part, const std::vector<std::size_t>& lines) {
    if (lines.empty()) return;
    Survey survey(part, plan_for(lines.size(), false));
    complete(survey, lines);
    for (std::size_t k = 0; k < answers_.size(); ++k) {
      const Statistic& statistic = job_.request.wanted[k];
      if (std::ranges::count(part.wanted, statistic) == 0) continue;
      for (std::size_t series = 0; series < lines.size(); ++series)
        answers_[k][lines[series]] = survey.answer(series, statistic);
    }
  }

  std::string find_mismatch(const std::vector<std::size_t>& all) {
    const Statistics request{job_.request.wanted, job_.request.ddof};
    Survey survey(request, plan_for(all.size(), true));
    complete(survey, all);
    for (const std::size_t line : all) {
      for (std::size_t k = 0; k < answers_.size(); ++k) {
        const std::string mismatch =
            survey.judge(line, request.wanted[k], answers_[k][line]).mismatch;
        if (!mismatch.empty())
          return fmt::format("at index {} of the result, {}", lines_.first + line, mismatch);
      }
    }
    return "";
  }

  const AxesJob& job_;
  const Tiling& tiling_;
  Tiling::Range lines_;
  std::span<Worker> workers_;
  bool on_gpu_;
  TileAnswers& answers_;
  DType dtype_ = job_.source.outline().dtype;
  ShortLines short_lines_{dtype_, tiling_.line_length(), job_.skip_nan, job_.request.ddof};
};

/// Every line is empty, and has the answers of nothing.
void deliver_empty_lines(const AxesJob& job, std::uint64_t lines) {
  Survey nothing(job.request, {job.source.outline().dtype});
  for (std::uint64_t first = 0; first < lines; first += most_lines) {
    TileAnswers answers;
    for (const Statistic& statistic : job.request.wanted)
      answers.emplace_back(std::min<std::uint64_t>(most_lines, lines - first),
                           nothing.answer(0, statistic));
    job.deliver(first, answers);
  }
}

}  // namespace

std::string reduce_along_axes(const AxesJob& job, const gpu::Gpu* gpu, unsigned threads,
                              const Options& options, Report& report) {
  Outline outline = job.source.outline();
  std::vector<bool> reduced = reduced_axes(job.request.axes, outline.shape, job.source.name());
  if (outline.fortran_order) {
    std::ranges::reverse(outline.shape);
    reduced = std::vector(reduced.rbegin(), reduced.rend());
  }
  const std::uint64_t lines = Outline{.shape = without_axes(outline.shape, reduced)}.size();
  if (outline.size() == 0) {
    deliver_empty_lines(job, lines);
    return "";
  }

  // A quantile is quickest where a block holds whole lines.
  const bool selects = !percents_in(job.request).empty();
  const StreamPlan plan =
      plan_stream({outline.dtype, {outline.size()}}, 1, gpu != nullptr, threads, options);
  const std::size_t block =
      std::min<std::uint64_t>(plan.chunk_elements * (selects ? 4 : 1), outline.size());
  std::size_t width = selects ? std::clamp<std::uint64_t>(block / (outline.size() / lines),
                                                          most_heavy_lines, most_lines)
                              : most_lines;
  if (job.verifying) width = most_heavy_lines / 4;
  const Tiling tiling(outline.shape, reduced, block, width);

  // The threads take a tile each, or if those are too few, share each.
  const bool share_tiles =
      tiling.tiles() <
      std::min<std::uint64_t>(4 * plan.lanes, tiling.blocks_in_a_tile() / plan.lanes);
  const auto lanes =
      static_cast<unsigned>(std::min<std::uint64_t>(plan.lanes, share_tiles ? 1 : tiling.tiles()));
  const std::size_t sharers =
      std::min<std::uint64_t>(plan.lanes / lanes, tiling.blocks_in_a_tile());
  const std::size_t bytes = block * size_of(outline.dtype);
  require_memory(2.0 * static_cast<double>(bytes * lanes * sharers),
                 phrase("@chunk {}", options.chunk_bytes));
  std::vector<Worker> workers;
  while (workers.size() < lanes * sharers)
    workers.push_back({Buffer(bytes), Buffer(bytes), open_lane(gpu, false)});

  struct InFlight {
    Tiling::Range lines;
    TileAnswers answers;
    std::string mismatch;
  };
  std::vector<InFlight> in_flight(lanes);
  std::uint64_t next = 0;
  std::string mismatch;
  run_pipeline(lanes, {[&](std::size_t lane) {
                         if (next == tiling.tiles()) return false;
                         in_flight[lane].lines = tiling.lines_of(next++);
                         if (options.progress)
                           options.progress({in_flight[lane].lines.first * tiling.line_length(),
                                             outline.size()});
                         return true;
                       },
                       [&](std::size_t lane) {
                         InFlight& mine = in_flight[lane];
                         mine.mismatch = Tile(job, tiling, mine.lines,
                                              std::span(workers).subspan(lane * sharers, sharers),
                                              gpu != nullptr, mine.answers)
                                             .reduce();
                       },
                       [&](std::size_t lane) {
                         if (mismatch.empty()) mismatch = in_flight[lane].mismatch;
                         timed("write", report.timing_ms.write, [&] {
                           job.deliver(in_flight[lane].lines.first, in_flight[lane].answers);
                         });
                       }});
  for (const Worker& worker : workers) add_part(report, worker.report);
  return mismatch;
}

}  // namespace cudakit
