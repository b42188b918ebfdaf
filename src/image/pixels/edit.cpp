#include "image/pixels/edit.hpp"

#include "base/threads/stage.hpp"
#include "cpu/cpu_backend.hpp"
#include "image/metadata/orientation.hpp"
#include "pixel/stage_table.hpp"

namespace cudakit {
namespace {

/// `out` may be `in` for a stage that works in place.
Effect take_step(const Edit& edit, StageJob job, const Pixels& in, const Pixels& out,
                 const Worker& worker) {
  job.task.in = in.view();
  job.task.out = out.view();
  std::optional<Effect> effect = worker.backend.run(job, worker.report);
  if (!effect) effect = cpu::CpuBackend(worker.pool).run(job, worker.report);
  if (worker.verifies) {
    const Stage stage("verify", worker.report.timing_ms.verify);
    const pixel::StageInfo& info = pixel::stage_table[job.stage];
    const std::string mismatch = info.check(edit, in, out);
    note_verdict(worker.report,
                 mismatch.empty() ? "" : fmt::format("in the {} stage, {}", info.name, mismatch));
  }
  return effect.value_or(Effect{});
}

}  // namespace

ImageShape Delivery::flattened(ImageShape shape) const {
  if (!background || !has_alpha(shape.channels)) return shape;
  const auto [red, green, blue] = *background;
  shape.channels = red == green && green == blue ? colour_channels(shape.channels) : 3;
  return shape;
}

ImageShape Delivery::shrunk(ImageShape shape) const {
  const std::uint64_t longer = std::max(shape.width, shape.height);
  if (max_size == 0 || longer <= max_size) return shape;
  for (std::uint32_t* side : {&shape.width, &shape.height})
    *side = std::max(
        1U, static_cast<unsigned>((std::uint64_t{*side} * max_size + longer / 2) / longer));
  return shape;
}

ImageShape Delivery::delivered(ImageShape shape) const {
  shape = shrunk(flattened(shape));
  if (swaps_sides(orientation)) std::swap(shape.width, shape.height);
  return shape;
}

std::vector<Step> plan_steps(const Edit& edit, ImageShape shape, unsigned depth) {
  std::vector<Step> steps;
  for (unsigned stage = 0; stage < pixel::stage_table.size() && area_of(shape) > 0; ++stage) {
    Step step;
    step.stage = stage;
    step.task.in = step.task.out = {nullptr, 0, shape, depth};
    if (!pixel::stage_table[stage].plan(edit, step)) continue;
    shape = step.task.out.shape;
    steps.push_back(std::move(step));
  }
  return steps;
}

Effect apply_edit(const Edit& edit, Pixels& pixels, const Worker& worker) {
  Effect effect;
  for (const Step& step : plan_steps(edit, pixels.shape, pixels.depth)) {
    if (pixel::stage_table[step.stage].works_in_place && !worker.verifies) {
      effect.add(take_step(edit, step, pixels, pixels, worker));
      continue;
    }
    Pixels result = Pixels::allocate(step.task.out.shape, pixels.depth);
    effect.add(take_step(edit, step, pixels, result, worker));
    pixels = std::move(result);
  }
  return effect;
}

Pixels edited_copy(const Edit& edit, const Pixels& pixels, const Worker& worker) {
  const std::vector<Step> steps = plan_steps(edit, pixels.shape, pixels.depth);
  if (steps.empty()) return pixels.copy();
  Pixels result = Pixels::allocate(steps[0].task.out.shape, pixels.depth);
  take_step(edit, steps[0], pixels, result, worker);
  return result;
}

void note_verdict(Report& report, std::string mismatch) {
  if (report.mismatch.empty()) report.mismatch = std::move(mismatch);
  report.verified = report.mismatch.empty();
}

}  // namespace cudakit
