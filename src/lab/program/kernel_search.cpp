#include "lab/program/kernel_search.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "base/text/text.hpp"
#include "base/threads/stopwatch.hpp"
#include "gpu/occupancy.hpp"
#include "lab/rows.hpp"
#include "lab/sampler.hpp"

namespace cudakit::lab {
namespace {

// Each loss costs a start of the program, and each build a compilation as well.
constexpr int most_losses = 3;
constexpr std::size_t most_builds = 8;

}  // namespace

KernelSearch::KernelSearch(const SearchContext& context, Signature kernel, LaunchSite site,
                           const Geometry& own)
    : context_(context), kernel_(std::move(kernel)), site_(std::move(site)), own_(own) {
  candidates_.push_back({row_for(own.block, context.combinations[0].name), own});
  candidates_[0].origin.original = true;
  candidates_[0].row.launch.grid = own.grid;
}

Row KernelSearch::row_for(const Sides& block, const std::string& defines) const {
  return {{count_of(own_.grid) * count_of(own_.block)},
          defines,
          {.kernel = kernel_.name, .block = block, .count = 1}};
}

void KernelSearch::read_arguments(HeldLaunch& launch) {
  for (std::size_t k = 0; k < kernel_.parameters.size(); ++k) {
    const Parameter& parameter = kernel_.parameters[k];
    if (parameter.is_pointer || !parameter.numbers) continue;
    const AnyElement value{launch.argument(k, size_of(*parameter.numbers))};
    arguments_[parameter.name] =
        with_type(*parameter.numbers, [&]<class T>(T) { return cast<double>(value.as<T>()); });
  }
}

NameLookup KernelSearch::names(const Sides& block) const {
  const NameLookup macros =
      macros_in(context_.combinations[0].settings, context_.sources.definitions());
  return [this, block, macros](const std::string& name) -> std::optional<double> {
    if (arguments_.contains(name)) return arguments_.at(name);
    if (const auto side = side_of_block(block, name)) return side;
    const std::optional<double> macro = macros(name);
    return macro || name != "n" ? macro : static_cast<double>(candidates_[0].row.size.n);
  };
}

std::vector<Sides> KernelSearch::other_blocks() const {
  std::vector<Sides> blocks;
  std::ranges::transform(context_.request.blocks, std::back_inserter(blocks), &BlockShape::sides);
  if (blocks.empty()) blocks = blocks_to_try(own_.block);
  const std::string& condition = context_.request.kernel.where;
  const bool may_choose = context_.request.blocks.empty() && site_.is_compiled_in;
  std::erase_if(blocks, [&](const Sides& block) {
    return block == own_.block || (may_choose && !site_.turned(own_.block, block)) ||
           (!condition.empty() && evaluate(condition, names(block), phrase("@where")) == 0);
  });
  if (may_choose && blocks.size() > most_builds) {
    std::ranges::sort(blocks, {},
                      [&](const Sides& block) { return remoteness(block, own_.block); });
    blocks.resize(most_builds);
  }
  return blocks;
}

// The program was never written for another block, so it is not at fault for failing with one.
void KernelSearch::give_up(Candidate& candidate, const std::string& why) const {
  const bool is_wrong =
      candidate.row.checked_by == CheckedBy::program && context_.request.kernel.strict;
  candidate.row.reject(is_wrong ? RowStatus::wrong : RowStatus::invalid, why);
  candidate.row.time.reset();
  candidate.is_open = false;
}

std::string KernelSearch::attempt(HeldLaunch& launch, LaunchMemory& memory,
                                  const Geometry& geometry, Candidate& candidate) {
  candidate.geometry = geometry;
  LaunchReport& report = candidate.row.launch;
  report.grid = geometry.grid;
  if (geometry.grid[0] > gpu::max_grid_x ||
      std::max(geometry.grid[1], geometry.grid[2]) > gpu::max_grid_y)
    return fmt::format("the grid: it needs {} blocks", format_extent(geometry.grid));
  try {
    const agent::Resources resources = launch.resources(geometry);
    report.registers = static_cast<int>(resources.registers);
    report.shared_bytes = resources.static_shared_bytes + geometry.shared_bytes;
    if (std::string limit = gpu::name_exceeded_limit(
            context_.device, static_cast<int>(resources.most_threads), report);
        !limit.empty())
      return limit;
    gpu::describe_occupancy(context_.device, static_cast<int>(resources.resident_blocks), report);
    gpu::limit_occupancy_to_grid(context_.device, report);
    if (candidate.origin.original) return "";
    if (context_.verifying) candidate.row.checked_by = CheckedBy::program;
    // Twice, since a race need not show every time.
    for (const unsigned in_shared : {large_word, large_negative_word}) {
      memory.run(geometry, context_.verifying ? in_shared : 0);
      std::string difference =
          context_.verifying && result_ ? result_->difference(memory, count_of(geometry.grid)) : "";
      if (!difference.empty()) return difference;
    }
    return "";
  } catch (const Refused& refusal) {
    candidate.row.checked_by = CheckedBy::nothing;
    return "CUDA would not launch it: " + refusal.why;
  }
}

void KernelSearch::take_own_result(HeldLaunch& launch, LaunchMemory& memory, bool is_disturbed) {
  Row& own = candidates_[0].row;
  result_.reset();
  const bool could_blank = may_blank_;
  bool has_run = false;
  std::string fault;
  try {
    fault = attempt(launch, memory, own_, candidates_[0]);
    if (fault.empty()) {
      memory.run(own_);
      has_run = true;
      result_.emplace(memory, own_, kernel_.habits, context_.request.kernel.tolerance, may_blank_);
    }
  } catch (const Refused& refusal) {
    fault = "CUDA would not launch it: " + refusal.why;
  } catch (const Lost& loss) {
    if (could_blank != may_blank_) throw;
    if (has_run) {
      is_done_ = true;
      own.reject(
          RowStatus::invalid,
          fmt::format("it cannot be launched twice ({}); does it use the GPU's heap?", loss.why));
    } else if (loss.is_late || !is_disturbed) {
      is_done_ = fails_by_itself_ = true;
      own.reject(loss.is_late ? RowStatus::invalid : RowStatus::wrong,
                 "the program's own launch: " + loss.why);
    }
    throw;
  }
  if (!result_) return own.reject(RowStatus::invalid, "the program's own launch: " + fault);
  candidates_[0].is_open = false;
  if (!context_.verifying) return;
  own.checked_by = result_->can_check() ? CheckedBy::program : CheckedBy::nothing;
}

void KernelSearch::relaunch(HeldLaunch& launch, LaunchMemory& memory, Candidate& candidate) {
  Row& row = candidate.row;
  for (const auto& [rule, geometry] : guess_launches(own_, row.launch.block, site_, rule_)) {
    if (std::ranges::count(candidate.tried, geometry) > 0 || losses_ >= most_losses) continue;
    candidate.tried.push_back(geometry);
    try {
      const std::string fault = attempt(launch, memory, geometry, candidate);
      if (row.reason.empty() || fault.empty()) row.reason = fault;
      if (!fault.empty()) continue;
    } catch (const Lost& loss) {
      ++losses_;
      if (row.reason.empty()) row.reason = loss.why;
      throw;
    }
    // Where the rules give one grid, or a small grid's threads suffice, that says nothing.
    if (count_of(geometry.block) < count_of(own_.block) && count_of(own_.grid) > 1) rule_ = rule;
    candidate.origin.change =
        describe_change(site_.turned(own_.block, row.launch.block).value_or(std::vector<Knob>{}));
    candidate.is_open = false;
    return;
  }
  give_up(candidate, row.reason.empty()
                         ? fmt::format("it was not tried, after {} faults of other blocks", losses_)
                         : row.reason);
}

void KernelSearch::time(HeldLaunch& launch, const std::vector<Candidate*>& timed,
                        double seconds) const {
  const Stopwatch watch;
  const std::vector<Measurement> times =
      sample_in_rounds({.candidates = timed.size(),
                        .sample =
                            [&](std::size_t k) {
                              try {
                                return launch.time(timed[k]->geometry);
                              } catch (const Lost& loss) {
                                give_up(*timed[k], "while it was timed: " + loss.why);
                                throw;
                              }
                            },
                        .seconds = [&] { return watch.milliseconds() / 1000; },
                        .max_seconds = seconds});
  for (std::size_t k = 0; k < timed.size(); ++k) {
    timed[k]->row.time = times[k];
    if (!context_.request.kernel.flops.empty()) count_work(timed[k]->row);
  }
}

/// The expression may be meant for another of the program's kernels.
void KernelSearch::count_work(Row& row) const {
  try {
    row.flops = evaluate(context_.request.kernel.flops, names(row.launch.block), phrase("@flops"));
  } catch (const Error& error) {
    row.warnings.emplace_back(error.what());
  }
}

void KernelSearch::examine(HeldLaunch& launch, const Geometry& own, bool is_disturbed) {
  own_ = own;
  const bool is_first = candidates_[0].is_open;
  std::optional<LaunchMemory> memory;
  try {
    memory.emplace(launch, kernel_);
  } catch (const Lost& loss) {
    if (is_disturbed) throw;
    is_done_ = fails_by_itself_ = true;
    give_up(candidates_[0], "before the launch: " + loss.why);
    throw;
  }
  read_arguments(launch);
  take_own_result(launch, *memory, is_disturbed);
  const bool can_go_on = result_ && (result_->can_check() || !context_.verifying);
  if (is_first && can_go_on) {
    for (const Sides& block : other_blocks())
      candidates_.push_back({row_for(block, candidates_[0].row.defines), {}});
  }
  std::vector<Candidate*> right;
  for (Candidate& candidate : candidates_) {
    context_.request.show_status(
        fmt::format("{}: block {}", kernel_.name, format_extent(candidate.row.launch.block)));
    if (candidate.is_open && can_go_on && !site_.is_compiled_in)
      relaunch(launch, *memory, candidate);
    if (!candidate.is_open && candidate.row.status == RowStatus::ok) right.push_back(&candidate);
  }
  time(launch, right, context_.request.max_seconds);
  if (can_go_on) plan_builds();
  is_done_ = true;
}

std::string KernelSearch::describe_change(const std::vector<Knob>& knobs) const {
  std::vector<std::string> parts;
  parts.reserve(knobs.size());
  for (const Knob& knob : knobs) {
    const std::string place =
        knob.place.empty() ? "" : " (" + context_.sources.describe_place(knob.place) + ")";
    parts.push_back(
        fmt::format("{} to {}{}", knob.name.empty() ? knob.place : knob.name, knob.value, place));
  }
  return listed(parts);
}

void KernelSearch::plan_builds() {
  std::vector<Candidate*> failed;
  for (Candidate& candidate : candidates_) {
    const bool has_failed = candidate.is_open || candidate.row.status != RowStatus::ok;
    if (has_failed && !candidate.origin.original) failed.push_back(&candidate);
  }
  std::ranges::sort(failed, {}, [&](const Candidate* each) {
    return remoteness(each->row.launch.block, own_.block);
  });
  std::size_t builds = 0;
  for (Candidate* candidate : failed) {
    const auto knobs = site_.turned(own_.block, candidate->row.launch.block);
    if (knobs && (!context_.request.blocks.empty() || builds++ < most_builds)) {
      *candidate = {row_for(candidate->row.launch.block, candidate->row.defines), {}};
      candidate->changes = with_knobs(context_.combinations[0].settings, *knobs);
      candidate->origin.change = describe_change(*knobs);
    } else if (candidate->is_open) {
      give_up(
          *candidate,
          phrase("no value of the numbers that set its block gives this one (see @block_macro)"));
    }
  }
  for (const Combination& other : std::span(context_.combinations).subspan(1)) {
    candidates_.push_back({row_for(own_.block, other.name), {}});
    candidates_.back().changes.emplace().macros = other.settings;
  }
}

void KernelSearch::examine(HeldLaunch& launch, const Geometry& geometry, Candidate& candidate,
                           double seconds) {
  Row& row = candidate.row;
  if (row.defines != candidates_[0].row.defines) row.launch.block = geometry.block;
  if (row.launch.block != geometry.block)
    return give_up(candidate, fmt::format("the block is then {}", format_extent(geometry.block)));
  LaunchMemory memory(launch, kernel_);
  if (result_) result_->prepare(memory);
  if (const std::string fault = attempt(launch, memory, geometry, candidate); !fault.empty()) {
    const bool has_other_inputs = result_ && result_->has_other_inputs(memory);
    return give_up(candidate,
                   fault + (has_other_inputs ? "; that build gives it other inputs" : ""));
  }
  candidate.is_open = false;
  time(launch, {&candidate}, seconds);
}

void KernelSearch::add_warnings(Row& row) const {
  if (!result_ || !context_.verifying) return;
  for (const std::string& fault : result_->faults(!row.is_original()))
    context_.request.kernel.strict ? row.reject(RowStatus::wrong, fault)
                                   : row.warnings.push_back(fault);
  if (result_->is_all_zeros() && !row.is_original())
    row.warnings.emplace_back("it writes only zeros, so all that is checked is where it writes");
  if (result_->is_scant() && !row.is_original())
    row.warnings.emplace_back(
        "only its first launch was checked, in which most blocks change nothing; test it before "
        "you rely on it");
}

std::vector<Row> KernelSearch::rows() const {
  std::vector<Row> rows;
  for (const Candidate& candidate : candidates_) {
    Row& row = rows.emplace_back(candidate.row);
    FromProgram& origin = row.program.emplace(candidate.origin);
    if (!site_.place.empty()) origin.source = context_.sources.describe_place(site_.place);
    if (result_) origin.partial_results = result_->partial_results();
    if (row.status == RowStatus::ok && !row.time)
      row.reject(RowStatus::invalid, "the program did not get to the launch again");
    if (row.status == RowStatus::ok) add_warnings(row);
    if (row.status != RowStatus::ok) row.time.reset();
    if (candidate.changes && row.status != RowStatus::ok && !origin.change.empty())
      row.reason = fmt::format("on setting {}, {}", origin.change, row.reason);
    const std::optional<Measurement> own = rows[0].time;
    if (row.time && own) origin.speedup = own->median_ms / row.time->median_ms;
  }
  const std::string& defines = candidates_[0].row.defines;
  std::ranges::sort(rows, {}, [&](const Row& row) {
    return std::tuple(row.defines != defines, row.defines, row.launch.block);
  });
  return rows;
}

}  // namespace cudakit::lab
