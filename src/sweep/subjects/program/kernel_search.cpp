#include "sweep/subjects/program/kernel_search.hpp"

#include "base/errors.hpp"
#include "base/text/text.hpp"
#include "core/element.hpp"
#include "core/host_device.hpp"
#include "sweep/check/hidden_races.hpp"
#include "sweep/rows.hpp"
#include "sweep/subjects/program/other_blocks.hpp"
#include "sweep/subjects/program/program_memory.hpp"
#include "sweep/timing/ranking.hpp"

namespace cudakit::sweep {
namespace {

// Each loss costs a start of the program, and each build a compilation as well.
constexpr int most_losses = 3;
constexpr std::size_t most_builds = 8;
/// So many blocks that fault, with none that is right, show a block that is compiled in.
constexpr int most_faulting_blocks = 2;

bool changes_between_runs(LaunchMemory& memory, const Launch& launch) {
  memory.run(launch, large_word);
  const Fingerprints first = memory.fingerprints();
  memory.run(launch, large_negative_word);
  return first != memory.fingerprints();
}

}  // namespace

KernelSearch::KernelSearch(const SearchContext& context, const KernelProfile& kernel)
    : context_(context), kernel_(kernel), own_{kernel.heaviest().shape} {
  candidates_.push_back(candidate_for(own_.shape.block, context.combinations[0].name));
  own().origin().original = true;
}

Candidate KernelSearch::candidate_for(const Sides& block, const std::string& defines) const {
  const std::uint64_t launches =
      std::max<std::uint64_t>(kernel_.launches + kernel_.graph_launches, 1);
  return {{.size = {count_of(own_.shape.grid) * count_of(own_.shape.block)},
           .defines = defines,
           .launch = {.kernel = kernel_.label, .block = block, .count = 1},
           .program = FromProgram{.launches = launches}}};
}

NameLookup KernelSearch::names(const Sides& block) const {
  const NameLookup macros =
      macros_in(context_.combinations[0].settings, context_.sources.definitions());
  return [this, block, macros](const std::string& name) -> std::optional<double> {
    const std::vector<Parameter>& parameters = kernel_.signature.parameters;
    for (std::size_t k = 0; k < std::min(parameters.size(), own_.arguments.size()); ++k) {
      const std::optional<DType> dtype = parameters[k].numbers;
      if (parameters[k].name != name || parameters[k].is_pointer || !dtype) continue;
      return with_type(*dtype, [&]<class T>(T) {
        return cast<double>(std::get<0>(agent::decode<T>(own_.arguments[k])));
      });
    }
    if (const auto side = side_of_block(block, name)) return side;
    const std::optional<double> macro = macros(name);
    return macro || name != "n" ? macro : static_cast<double>(candidates_.front().row.size.n);
  };
}

Launch KernelSearch::launch_with(const LaunchShape& shape) const {
  Launch launch{shape, own_.arguments};
  if (site_.told_in > 0 && shape.block != own_.shape.block)
    launch.arguments.at(site_.told_in - 1) = agent::encode(shape.block[0]);
  return launch;
}

std::vector<Sides> KernelSearch::other_blocks() const {
  const Sides& own = own_.shape.block;
  std::vector<Sides> blocks;
  std::ranges::transform(context_.request.blocks, std::back_inserter(blocks), &BlockShape::sides);
  if (blocks.empty()) blocks = blocks_to_try(own);
  const std::string& condition = context_.request.kernel.where;
  const bool may_choose = context_.request.blocks.empty() && site_.is_compiled_in;
  std::erase_if(blocks, [&](const Sides& block) {
    return block == own || (may_choose && !site_.values_for(own, block)) ||
           (!condition.empty() && evaluate(condition, names(block), phrase("@where")) == 0);
  });
  if (may_choose && blocks.size() > most_builds) {
    std::ranges::sort(blocks, {}, [&](const Sides& block) { return remoteness(block, own); });
    blocks.resize(most_builds);
  }
  return blocks;
}

bool KernelSearch::may_be_for_one_warp() const {
  return count_of(own_.shape.block) <= warp_threads && !kernel_.signature.traits.has_barrier;
}

// The program was never written for another block, so it is not at fault for failing with one.
void KernelSearch::give_up(Row& row, const std::string& why) const {
  const bool is_wrong = row.checked_by != CheckedBy::nothing && context_.request.kernel.strict;
  row.reject(is_wrong ? RowStatus::wrong : RowStatus::invalid, why);
  row.time.reset();
}

std::string KernelSearch::attempt(HeldLaunch& held, LaunchMemory& memory, const Launch& launch,
                                  Row& row, bool compares) {
  try {
    if (std::string limit = held.describe(launch, context_.device, row.launch); !limit.empty())
      return limit;
    const bool checks = context_.verifying && result_;
    compares = compares && checks && result_->can_check();
    if (compares) row.checked_by = CheckedBy::program;
    // Twice, since a race need not show every time.
    for (const unsigned in_shared : {large_word, large_negative_word}) {
      memory.run(launch, checks ? in_shared : 0);
      if (std::string stray = checks ? result_->new_stray_write(memory) : ""; !stray.empty())
        return stray;
      if (!compares) continue;
      const Difference found = result_->difference(memory, count_of(launch.shape.grid));
      if (found && may_be_for_one_warp()) row.is_unsteady |= changes_between_runs(memory, launch);
      if (found) return found.from("the program's own result");
      row.rounding = found.rounding;
    }
    return "";
  } catch (const Refused& refusal) {
    row.checked_by = CheckedBy::nothing;
    return "CUDA would not launch it: " + refusal.why;
  }
}

void KernelSearch::take_own_result(HeldLaunch& held, LaunchMemory& memory, bool is_disturbed) {
  Row& row = own().row;
  std::unique_ptr<KeptResult> earlier = std::move(result_);
  bool has_run = false;
  bool is_blanking = false;
  std::string fault;
  try {
    fault = held.describe(own_, context_.device, row.launch);
    if (fault.empty()) {
      memory.run(own_);
      has_run = true;
      // Reading a large result again would take longer than the program's new start did.
      if (earlier && earlier->was_made_from(memory)) {
        earlier->prepare(memory);
        result_ = std::move(earlier);
        return;
      }
      result_ = std::make_unique<KeptResult>(
          memory, count_of(own_.shape.grid),
          CheckRules{kernel_.signature.traits, context_.request.kernel.tolerance, true});
      is_blanking = may_blank_;
      if (may_blank_) result_->blank_stale_outputs(memory, own_);
      is_blanking = false;
      result_->study_noise(memory, own_);
    }
  } catch (const Refused& refusal) {
    fault = "CUDA would not launch it: " + refusal.why;
    result_.reset();
  } catch (const Lost& loss) {
    result_.reset();
    if (is_blanking) {
      may_blank_ = false;  // A blank array can make a right kernel fault.
    } else if (has_run) {
      is_done_ = true;
      row.reject(
          RowStatus::invalid,
          fmt::format("it cannot be launched twice ({}); does it use the GPU's heap?", loss.why));
    } else if (loss.is_late || !is_disturbed) {
      is_done_ = fails_by_itself_ = true;
      row.reject(loss.is_late ? RowStatus::invalid : RowStatus::wrong,
                 "the program's own launch: " + loss.why);
    }
    throw;
  }
  if (!result_) return row.reject(RowStatus::invalid, "the program's own launch: " + fault);
  if (context_.verifying && result_->can_check()) row.checked_by = CheckedBy::program;
  own().is_open = false;
}

void KernelSearch::set_constants(Candidate& candidate) const {
  candidate.constants = site_.values_for(own_.shape.block, candidate.row.launch.block)
                            .value_or(std::vector<BlockConstant>{});
  std::vector<std::string> parts;
  parts.reserve(candidate.constants.size());
  for (const BlockConstant& each : candidate.constants) {
    const std::string place =
        each.place.empty() ? "" : " (" + context_.sources.describe_place(each.place) + ")";
    parts.push_back(
        fmt::format("{} to {}{}", each.name.empty() ? each.place : each.name, each.value, place));
  }
  candidate.origin().change = listed(parts);
}

std::string KernelSearch::why_not_to_try(const Sides& block) const {
  if (losses_ >= most_losses)
    return fmt::format("it was not tried, after {} faults of other blocks", losses_);
  if (!context_.request.blocks.empty()) return "";
  int faulting = 0;
  bool is_any_right = false;
  for (const Candidate& other : candidates_) {
    const Sides& nearer = other.row.launch.block;
    const bool is_ok = other.row.status == RowStatus::ok;
    is_any_right = is_any_right || (is_ok && !other.is_open && !other.row.is_original());
    if (other.faulted.empty() || is_ok) continue;
    ++faulting;
    if (lies_beyond(block, nearer, own_.shape.block))
      return fmt::format("it was not tried, since {} faults", format_extent(nearer));
  }
  return faulting >= most_faulting_blocks && !is_any_right
             ? fmt::format("it was not tried, since {} other blocks fault and none is right",
                           faulting)
             : "";
}

void KernelSearch::improve_grid(HeldLaunch& held, LaunchMemory& memory, Candidate& candidate,
                                const Guess& right) {
  Row tried;
  const auto is_right = [&](const LaunchShape& shape) {
    tried = candidate.row;
    return context_.verifying && attempt(held, memory, launch_with(shape), tried, true).empty();
  };
  const auto least_ms = [&](const LaunchShape& shape) {
    return std::min(held.time(launch_with(shape)), held.time(launch_with(shape)));
  };
  if (const auto better = grids_.learn(own_.shape, right, site_, {is_right, least_ms})) {
    candidate.shape = *better;
    candidate.row = tried;
  }
}

void KernelSearch::relaunch(HeldLaunch& held, LaunchMemory& memory, Candidate& candidate) try {
  Row& row = candidate.row;
  const std::string why_not = why_not_to_try(row.launch.block);
  for (const Guess& guess : grids_.guesses(own_.shape, row.launch.block, site_)) {
    // More blocks, or less shared memory, would not mend a fault.
    const auto is_as_bad = [&](const LaunchShape& faulted) {
      return fits_in(faulted.grid, guess.shape.grid) &&
             faulted.shared_bytes >= guess.shape.shared_bytes;
    };
    if (std::ranges::count(candidate.tried, guess.shape) > 0 || !why_not.empty() ||
        std::ranges::any_of(candidate.faulted, is_as_bad))
      continue;
    candidate.tried.push_back(candidate.shape = guess.shape);
    const std::string fault = attempt(held, memory, launch_with(guess.shape), row, true);
    if (row.reason.empty() || fault.empty()) row.reason = fault;
    if (!fault.empty()) continue;
    set_constants(candidate);
    candidate.is_open = false;
    return improve_grid(held, memory, candidate, guess);
  }
  candidate.is_open = false;
  give_up(row, row.reason.empty() ? why_not : row.reason);
} catch (const Lost& loss) {
  ++losses_;
  candidate.faulted.push_back(candidate.shape);
  if (candidate.is_open && candidate.row.reason.empty()) candidate.row.reason = loss.why;
  throw;
}

void KernelSearch::time(HeldLaunch& held, const std::vector<std::pair<Row*, Launch>>& rows,
                        double seconds) const {
  held.measure(rows, seconds, [&](Row& row, const Lost& loss) {
    give_up(row, "while it was timed: " + loss.why);
  });
  const std::string& flops = context_.request.kernel.flops;
  for (const auto& [row, launch] : rows) {
    try {
      if (!flops.empty()) row->flops = evaluate(flops, names(row->launch.block), phrase("@flops"));
    } catch (const Error& error) {
      row->warnings.emplace_back(error.what());  // It may be meant for another of the kernels.
    }
  }
}

void KernelSearch::examine(HeldLaunch& held, const agent::HeldKernel& launched, LaunchSite site,
                           bool is_disturbed) {
  own_ = launched.launch;
  skipped_ = launched.skipped;
  const bool is_first = own().is_open;
  if (is_first) {
    site_ = std::move(site);
    own() = candidate_for(own_.shape.block, own().row.defines);
    own().origin().original = true;
  }
  own().shape = own_.shape;
  std::optional<LaunchMemory> memory;
  try {
    memory.emplace(survey_program(held, own_, kernel_.signature, context_.sources.all().empty()));
  } catch (const Refused& refusal) {
    is_done_ = true;
    return give_up(own().row, "no copy of the program's memory could be kept: " + refusal.why);
  } catch (const Lost& loss) {
    if (is_disturbed) throw;
    is_done_ = fails_by_itself_ = true;
    give_up(own().row, "before the launch: " + loss.why);
    throw;
  }
  take_own_result(held, *memory, is_disturbed);
  const bool can_relaunch =
      result_ && (result_->can_check() || !context_.verifying) && !site_.is_compiled_in;
  if (is_first && result_ && (can_relaunch || site_.is_compiled_in)) {
    for (const Sides& block : other_blocks())
      candidates_.push_back(candidate_for(block, own().row.defines));
  }
  std::vector<std::pair<Row*, Launch>> right;
  for (Candidate& candidate : candidates_) {
    Row& row = candidate.row;
    context_.request.show_status(
        fmt::format("{}: block {}", row.launch.kernel, format_extent(row.launch.block)));
    if (candidate.is_open && can_relaunch) relaunch(held, *memory, candidate);
    if (candidate.is_open || row.status != RowStatus::ok) continue;
    right.emplace_back(&row, launch_with(candidate.shape));
    held.resources(right.back().second);  // A new process must allow its shared memory.
  }
  time(held, right, context_.request.max_seconds);
  if (result_) plan_builds();
  is_done_ = true;
}

void KernelSearch::plan_builds() {
  std::vector<Candidate*> failed;
  for (Candidate& candidate : candidates_) {
    const bool has_failed = candidate.is_open || candidate.row.status != RowStatus::ok;
    if (has_failed && &candidate != &own()) failed.push_back(&candidate);
  }
  std::ranges::sort(failed, {}, [&](const Candidate* each) {
    return remoteness(each->row.launch.block, own_.shape.block);
  });
  std::size_t builds = 0;
  for (Candidate* candidate : failed) {
    const Sides block = candidate->row.launch.block;
    if (site_.values_for(own_.shape.block, block) &&
        (!context_.request.blocks.empty() || builds++ < most_builds)) {
      *candidate = candidate_for(block, own().row.defines);
      set_constants(*candidate);
      candidate->changes = with_constants(context_.combinations[0].settings, candidate->constants);
    } else if (candidate->is_open) {
      give_up(
          candidate->row,
          phrase("no value of the numbers that set its block gives this one (see @block_macro)"));
    }
  }
  for (const Combination& other : std::span(context_.combinations).subspan(1)) {
    candidates_.push_back(candidate_for(own_.shape.block, other.name));
    candidates_.back().changes = Changes{other.settings};
  }
}

std::string KernelSearch::judge(HeldLaunch& held, const Launch& launch, Candidate& candidate,
                                const Rebuilt& rebuilt) {
  Row& row = candidate.row;
  LaunchMemory memory =
      survey_program(held, launch, rebuilt.kernel.signature, context_.sources.all().empty());
  if (result_) result_->prepare(memory);
  const bool has_as_many_launches = rebuilt.kernel.launches == kernel_.launches;
  const bool is_shown = rebuilt.output.is_same && fed_bytes_ > 0;
  std::string fault = attempt(held, memory, launch, row, true);
  // A stage may differ on the way, if the output is the same and is known to depend on it.
  if (!fault.empty() && is_shown && result_ && !(rebuilt.is_only_kernel && has_as_many_launches)) {
    const std::vector<KeptResult::Output>& outputs = result_->outputs();
    const std::string own_fault = std::exchange(fault, attempt(held, memory, launch, row, false));
    for (const KeptResult::Output& output : outputs) {
      if (output.changed.count * size_of(output.dtype) <= 2 * fed_bytes_) continue;
      // The program looks at only a sample, which would not show work that was left out.
      if (has_as_many_launches &&
          (output.array >= memory.arrays().size() ||
           (memory.arrays()[output.array].bytes == output.bytes && !output.totals &&
            memory.changes_in(output.array, output.dtype).end != output.changed.end)))
        fault = own_fault;
      row.warnings = {
          "its own result is another, so it is judged by the program's, which is only " +
          counted(fed_bytes_, "byte")};
    }
    if (!fault.empty()) row.warnings.clear();
  }
  candidate.has_other_inputs = !fault.empty() && result_ && result_->has_other_inputs(memory);
  if (!fault.empty())
    return fault + (candidate.has_other_inputs ? "; that build gives it other inputs" : "");
  if (is_shown) {
    row.checked_by = CheckedBy::output;
    if (own().row.checked_by == CheckedBy::nothing) own().row.checked_by = CheckedBy::output;
    row.rounding = rebuilt.output.difference.rounding;
  }
  // A grid that is rounded down loses the last few elements, which a long sum hardly shows.
  const std::uint64_t threads = launch.shape.grid[0] * launch.shape.block[0];
  const std::uint64_t own_threads = own_.shape.grid[0] * own_.shape.block[0];
  const bool drops_a_tail =
      has_as_many_launches && row.rounding > 0 && threads + own_.shape.block[0] <= own_threads &&
      threads + launch.shape.block[0] > own_threads && launch.shape.grid[0] > 1;
  return drops_a_tail
             ? fmt::format("its grid leaves out the last {} threads", own_threads - threads)
             : "";
}

void KernelSearch::examine(HeldLaunch& held, const Launch& launch, Candidate& candidate,
                           const Rebuilt& rebuilt) {
  Row& row = candidate.row;
  const Sides& block = launch.shape.block;
  if (row.defines != own().row.defines) row.launch.block = block;
  if (row.launch.block != block)
    return give_up(row, fmt::format("the block is then {}", format_extent(block)));
  candidate.shape = launch.shape;
  if (const std::string fault = judge(held, launch, candidate, rebuilt); !fault.empty())
    return give_up(row, fault);
  time(held, {{&row, launch}}, rebuilt.seconds);
  candidate.origin().is_rebuilt = true;
  if (rebuilt.kernel.launches == kernel_.launches || !own().row.time || kernel_.nanoseconds == 0 ||
      rebuilt.kernel.nanoseconds == 0)
    return;
  // One launch now does another part of the work, so only their totals compare.
  candidate.origin().launches = rebuilt.kernel.launches + rebuilt.kernel.graph_launches;
  candidate.origin().comparable_ms = median_of(own().row) *
                                     static_cast<double>(rebuilt.kernel.nanoseconds) /
                                     static_cast<double>(kernel_.nanoseconds);
}

std::string KernelSearch::partial_results() const {
  if (!result_) return "";
  const auto found = std::ranges::find_if(result_->outputs(), [](const KeptResult::Output& each) {
    return each.totals && !each.totals->starts_with_the_total();
  });
  return found != result_->outputs().end() ? found->name : "";
}

void KernelSearch::describe_outputs(OutputRules& rules) const {
  if (!result_) return;
  for (const KeptResult::Output& output : result_->outputs()) {
    rules.prefers_double = rules.prefers_double || output.dtype == DType::f64;
    rules.has_block_totals = rules.has_block_totals || output.totals;
    rules.may_pick = rules.may_pick || (output.totals && kernel_.signature.traits.may_pick);
  }
}

/// What is amiss with the program's own launch, as far as it holds for that row.
std::vector<std::string> KernelSearch::faults_of_the_result(bool is_own) const {
  std::vector<std::string> faults;
  if (!result_) return faults;
  for (const auto& [array, stray] : result_->stray_writes()) {
    if (is_own) faults.push_back("it writes " + stray);
  }
  for (const KeptResult::Output& output : result_->outputs()) {
    if (output.unsteady_place.empty()) continue;
    faults.push_back(
        phrase("{} changes between runs, and so is not compared: it has a race (see @sanitize), or "
               "no fixed order",
               output.name));
  }
  if (result_->outputs().empty())
    faults.emplace_back("it changes no memory that is known, so nothing can check another block");
  return faults;
}

void KernelSearch::add_warnings(Row& row) const {
  if (!result_ || !context_.verifying || row.checked_by == CheckedBy::output) return;
  for (const std::string& fault : faults_of_the_result(row.is_original()))
    context_.request.kernel.strict ? row.reject(RowStatus::wrong, fault)
                                   : row.warnings.push_back(fault);
  if (row.is_original()) return;
  if (result_->is_all_zeros())
    row.warnings.emplace_back("it writes only zeros, so all that is checked is where it writes");
  // A faulty launch could well write as little.
  if (!kernel_.signature.traits.has_atomics && result_->can_check() &&
      std::ranges::all_of(result_->outputs(), [&](const KeptResult::Output& output) {
        return !output.totals && 2 * output.changed.count < count_of(own_.shape.grid);
      })) {
    row.warnings.emplace_back(
        "only one launch was checked, in which most blocks change nothing; test it before you rely "
        "on it");
  }
}

void KernelSearch::finish(std::optional<double> share) {
  // With no source, that the values change the block is the only sign that it is compiled in.
  const bool follows_macros = context_.sources.all().empty() &&
                              !context_.request.kernel.build.empty() &&
                              std::ranges::any_of(candidates_, [&](const Candidate& each) {
                                return each.changes && each.row.launch.block != own_.shape.block;
                              });
  std::erase_if(candidates_, [&](const Candidate& each) {
    return follows_macros && !each.changes && !each.row.is_original();
  });
  std::vector<Row*> rows;
  for (Candidate& candidate : candidates_) rows.push_back(&candidate.row);
  if (!context_.request.kernel.sanitize) distrust_several_warps(rows);
  for (Candidate& candidate : candidates_) {
    Row& row = candidate.row;
    FromProgram& origin = candidate.origin();
    origin.share = share;
    if (!site_.place.empty()) origin.source = context_.sources.describe_place(site_.place);
    if (row.status == RowStatus::ok && !row.time)
      row.reject(RowStatus::invalid, "the program did not get to the launch again");
    if (row.status == RowStatus::ok) add_warnings(row);
    if (row.status != RowStatus::ok) row.time.reset();
    if (candidate.changes && row.status != RowStatus::ok && !origin.change.empty())
      row.reason = fmt::format("on setting {}, {}", origin.change, row.reason);
    if (row.time && own().row.time) origin.speedup = median_of(own().row) / median_of(row);
  }
}

}  // namespace cudakit::sweep
