#include "array/statistics/tile.hpp"

#include <algorithm>
#include <numeric>

#include "array/statistics/short_lines.hpp"
#include "array/statistics/survey.hpp"
#include "base/threads/pipeline.hpp"
#include "base/threads/stage.hpp"

namespace cudakit {
namespace {

using Order = Tiling::Order;

/// From here on, a Survey's cost for each stretch is less than that of moving the lines side by
/// side.
constexpr std::size_t long_stretch = 1024;
/// This many neighbours fill the SIMD registers as they lie.
constexpr std::uint64_t enough_neighbours = 16;

class Tile {
 public:
  Tile(const AxesJob& job, const Tiling& tiling, Tiling::Range lines, std::span<TileWorker> workers,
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
                    TileWorker& worker = workers_[k];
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
    const AccumulatorSet keeps = accumulators_for(job_.request.wanted);
    const int fields = workers_.size() > 1 ? LineTotals::fields : LineWork(keeps).fields();
    for (TileWorker& worker : workers_) {
      worker.totals.resize(LineTotals::fields * lines_.count);
      std::fill_n(worker.totals.begin(), static_cast<std::size_t>(fields) * lines_.count, 0);
    }
    for_each_block(Order::side_by_side,
                   [&](const void* values, Tiling::Range places, std::size_t k) {
                     workers_[k].backend->run(LinesJob{dtype_, values, places.count, places.first,
                                                       keeps, job_.skip_nan, totals_of(k)},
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
        TileWorker& worker = workers_[k];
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
  std::span<TileWorker> workers_;
  bool on_gpu_;
  TileAnswers& answers_;
  DType dtype_ = job_.source.outline().dtype;
  ShortLines short_lines_{dtype_, tiling_.line_length(), job_.skip_nan, job_.request.ddof};
};

}  // namespace

std::string reduce_tile(const AxesJob& job, const Tiling& tiling, Tiling::Range lines,
                        std::span<TileWorker> workers, bool on_gpu, TileAnswers& answers) {
  return Tile(job, tiling, lines, workers, on_gpu, answers).reduce();
}

}  // namespace cudakit
