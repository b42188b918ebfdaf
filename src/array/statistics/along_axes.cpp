#include "array/statistics/along_axes.hpp"

#include <algorithm>

#include "array/io/chunk_stream.hpp"
#include "array/statistics/survey.hpp"
#include "array/statistics/tile.hpp"
#include "base/threads/machine.hpp"
#include "base/threads/pipeline.hpp"
#include "base/threads/stage.hpp"
#include "core/tally.hpp"

namespace cudakit {
namespace {

/// A row of these is a read of 16 KiB or so, and their totals stay in the L2 cache.
constexpr std::size_t most_lines = 4096;
/// Of lines that each have a selection's counters, or a reference.
constexpr std::size_t most_heavy_lines = 256;
/// Every line is empty, and has the answers of nothing.
void deliver_empty_lines(const AxesJob& job, std::uint64_t lines) {
  Survey nothing(job.request, {job.source.outline().dtype});
  for (std::uint64_t first = 0; first < lines; first += most_lines) {
    TileAnswers answers;
    for (const Statistic& statistic : job.request.wanted)
      answers.emplace_back(std::min<std::uint64_t>(most_lines, lines - first),
                           nothing.answer(0, statistic));
    EncodedTile encoded;
    job.encode(first, answers, encoded);
    job.deliver(encoded);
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
  std::vector<TileWorker> workers;
  while (workers.size() < lanes * sharers)
    workers.push_back({Buffer(bytes), Buffer(bytes), open_lane(gpu, false)});

  struct InFlight {
    Tiling::Range lines;
    TileAnswers answers;
    EncodedTile encoded;
    std::string mismatch;
  };
  std::vector<InFlight> in_flight(lanes);
  std::uint64_t next = 0;
  std::string mismatch;
  const auto take = [&](std::size_t lane) {
    if (next == tiling.tiles()) return false;
    const Tiling::Range tile = in_flight[lane].lines = tiling.lines_of(next++);
    if (options.progress) options.progress({tile.first * tiling.line_length(), outline.size()});
    return true;
  };
  const auto work = [&](std::size_t lane) {
    InFlight& mine = in_flight[lane];
    const std::span crew = std::span(workers).subspan(lane * sharers, sharers);
    mine.mismatch = reduce_tile(job, tiling, mine.lines, crew, gpu != nullptr, mine.answers);
    const Stage stage("write", crew[0].report.timing_ms.write);
    job.encode(mine.lines.first, mine.answers, mine.encoded);
  };
  const auto deliver = [&](std::size_t lane) {
    if (mismatch.empty()) mismatch = in_flight[lane].mismatch;
    timed("write", report.timing_ms.write, [&] { job.deliver(in_flight[lane].encoded); });
  };
  run_pipeline(lanes, {take, work, deliver});
  for (const TileWorker& worker : workers) add_part(report, worker.report);
  return mismatch;
}

}  // namespace cudakit
