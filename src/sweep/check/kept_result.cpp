#include "sweep/check/kept_result.hpp"

#include <fcntl.h>

#include "base/errors.hpp"
#include "base/files/input_file.hpp"
#include "base/files/output_file.hpp"
#include "core/element.hpp"

namespace cudakit::sweep {
namespace {

constexpr std::uint64_t chunk_bytes = LaunchMemory::chunk_bytes;

std::vector<std::uint64_t> contents_before_and_after(const LaunchMemory& memory) {
  std::vector<std::uint64_t> contents;
  for (const When when : {When::start, When::now}) {
    for (const agent::Fingerprint& print : memory.fingerprints(when))
      contents.push_back(print.contents);
  }
  return contents;
}

}  // namespace

std::string Difference::from(std::string_view oracle) const {
  if (place.empty()) return problem;
  if (rounding == 0 || rounding > rounding_bound)
    return fmt::format("{} differs from {}", place, oracle);
  return phrase("{} is {:.1f}% from {}, as the order of rounding could make it; see @tolerance",
                place, 100 * rounding, oracle);
}

KeptResult::KeptResult(const LaunchMemory& memory, std::uint64_t blocks, const CheckRules& rules)
    : blocks_(blocks),
      rules_(rules),
      array_count_(memory.arrays().size()),
      origin_(contents_before_and_after(memory)) {
  for (std::size_t k = 0; k < array_count_; ++k) {
    if (std::string stray = memory.stray_write(k); !stray.empty()) strays_[k] = std::move(stray);
  }
  keep(memory);
}

void KeptResult::keep(const LaunchMemory& memory) {
  const std::string path = folder_.path() + "/result";
  file_ = Descriptor(open(path.c_str(), O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0600));
  if (!file_) fail_system(path, "create");
  outputs_.clear();
  inputs_.clear();
  std::uint64_t written = 0;
  for (std::size_t k = 0; k < array_count_; ++k) {
    const Array& array = memory.arrays()[k];
    const std::uint64_t fingerprint = memory.fingerprints()[k].contents;
    if (!memory.has_changed(k) && array.is_passed) inputs_[k] = fingerprint;
    if (!memory.has_changed(k)) continue;
    const DType dtype = memory.type_of(k);
    const Changed changed = memory.changes_in(k, dtype);
    double share = share_for(dtype, rules_.tolerance);
    // A small step in place, as of an optimiser, must not pass for having been left out.
    if (!rules_.tolerance && changed.magnitude > 0) {
      share = std::min(
          share, std::max(share * changed.largest_step / changed.magnitude, 4 * epsilon_of(dtype)));
    }
    Output& output = outputs_.emplace_back(
        Output{k, array.name, dtype, array.bytes, fingerprint, changed, share, written});
    const std::size_t size = size_of(dtype);
    for (std::uint64_t at = changed.first * size; at < changed.end * size; at += chunk_bytes) {
      const Buffer values =
          memory.read(k, When::now, at, std::min(chunk_bytes, changed.end * size - at));
      write_all(file_.get(), values.span(), path);
      written += values.size();
    }
    // One value from one block may be a whole result, unless the user has said what the grid is.
    if (blocks_ > (rules_.grid_is_guessed ? 1U : 0U) && has_a_value_a_block(changed.end, blocks_) &&
        blocks_ * size <= output.bytes)
      output.totals.emplace(memory.read(k, When::now, 0, blocks_ * size).span(), dtype);
  }
}

/// Whether the launch moved no value by more than rounding could.
bool KeptResult::is_slight(const Changed& changed, DType dtype) const {
  const double share = share_for(dtype, rules_.tolerance);
  return changed.end == 0 || (share > 0 && changed.largest_step <= share * changed.magnitude);
}

void KeptResult::blank_stale_outputs(LaunchMemory& memory, const Launch& launch) {
  if (!std::ranges::all_of(outputs_,
                           [&](const Output& each) { return is_slight(each.changed, each.dtype); }))
    return;
  blank_what_is_written_again(memory, launch);
  if (blanked_.empty() && outputs_.empty()) {
    // It may write only zeros. This is a modest number, as a float of any width.
    blank_pattern_ = 0x3c3c3c3c3c3c3c3c;
    blank_what_is_written_again(memory, launch);
  }
  memory.run(launch);
  keep(memory);
}

void KeptResult::blank_what_is_written_again(LaunchMemory& memory, const Launch& launch) {
  const auto is_as_it_was_found = [&](std::size_t array) {
    const DType dtype = memory.type_of(array);
    const Changed changed = memory.changes_in(array, dtype);
    const Output untouched{array, "", dtype, 0, 0, {.magnitude = changed.magnitude}, 0, 0};
    return !compare(memory, untouched, {changed.first, changed.end},
                    2 * share_for(dtype, rules_.tolerance), When::as_found)
                .first;
  };
  for (std::size_t k = 0; k < array_count_; ++k) {
    if (!memory.arrays()[k].may_be_output && std::ranges::count(outputs_, k, &Output::array) == 0)
      continue;
    memory.blank(k, {.contents = true, .pattern = blank_pattern_});
    memory.run(launch);
    if (memory.has_changed(k) && is_as_it_was_found(k)) {
      blanked_.push_back(k);
    } else {
      memory.blank(k, {});
    }
  }
}

void KeptResult::prepare(LaunchMemory& memory) const {
  for (const std::size_t array : blanked_) {
    if (memory.arrays().size() == array_count_)
      memory.blank(array, {.contents = true, .pattern = blank_pattern_});
  }
}

void KeptResult::study_noise(LaunchMemory& memory, const Launch& launch) {
  constexpr int runs = 3;
  for (int run = 0; run < runs; ++run) {
    memory.run(launch);
    for (Output& output : outputs_) {
      if (memory.fingerprints()[output.array].contents == output.fingerprint ||
          !output.unsteady_place.empty())
        continue;
      const Mismatch mismatch =
          compare(memory, output, {output.changed.first, output.changed.end}, output.share);
      if (rules_.traits.has_atomics && !rules_.tolerance && mismatch.worst <= most_rounding) {
        output.noise = std::max(output.noise, mismatch.worst);
        memory.note_noise(output.array, mismatch.worst);
      } else if (mismatch.first) {
        output.unsteady_place = memory.arrays()[output.array].name_at(*mismatch.first);
      }
    }
  }
}

bool KeptResult::can_check() const {
  return std::ranges::count(outputs_, "", &Output::unsteady_place) > 0;
}

bool KeptResult::has_other_inputs(const LaunchMemory& memory) const {
  return memory.arrays().size() == array_count_ &&
         std::ranges::any_of(inputs_, [&](const auto& input) {
           return memory.fingerprints(When::start)[input.first].contents != input.second;
         });
}

bool KeptResult::was_made_from(const LaunchMemory& memory) const {
  return contents_before_and_after(memory) == origin_;
}

Mismatch KeptResult::compare(const LaunchMemory& memory, const Output& output,
                             std::array<std::uint64_t, 2> range, double share, When when) const {
  const std::size_t size = size_of(output.dtype);
  Mismatch mismatch;
  for (std::uint64_t first = range[0]; first < range[1]; first += chunk_bytes / size) {
    const std::uint64_t end = std::min(first + chunk_bytes / size, range[1]);
    const Buffer got = memory.read(output.array, When::now, first * size, (end - first) * size);
    const std::uint64_t from = std::clamp(output.changed.first, first, end);
    const std::uint64_t to = std::clamp(output.changed.end, from, end);
    const Buffer kept = to - from == end - first
                            ? Buffer(got.size())
                            : memory.read(output.array, when, first * size, got.size());
    if (from < to) {
      read_at(file_.get(), output.place + (from - output.changed.first) * size,
              kept.span().subspan((from - first) * size, (to - from) * size), folder_.path());
    }
    mismatch.add(kept.span(), got.span(), output.dtype, {share, output.changed.magnitude}, first);
  }
  return mismatch;
}

bool KeptResult::has_the_same_totals(const LaunchMemory& memory, const Output& output,
                                     const Changed& changed, std::uint64_t blocks) const {
  const std::uint64_t bytes = blocks * size_of(output.dtype);
  if (!output.totals || !has_a_value_a_block(changed.end, blocks) ||
      bytes > memory.arrays()[output.array].bytes)
    return false;
  // In the same grid, each value may belong to a row of the data, and then all of them count.
  const bool is_regrouped = blocks != blocks_ || !rules_.grid_is_guessed;
  // With a block for each row, fewer blocks give the same values for fewer rows.
  if (rules_.grid_is_guessed && blocks < blocks_ &&
      !compare(memory, output, {0, blocks}, output.share).first)
    return false;
  return output.totals->agree_with(
      {memory.read(output.array, When::now, 0, bytes).span(), output.dtype},
      share_for(output.dtype, rules_.tolerance), rules_.traits.may_pick && is_regrouped);
}

Difference KeptResult::difference(const LaunchMemory& memory, const Output& output,
                                  std::uint64_t blocks) const {
  const Array& array = memory.arrays()[output.array];
  if (array.bytes == output.bytes &&
      memory.fingerprints()[output.array].contents == output.fingerprint)
    return {};
  const double bound =
      rules_.traits.has_atomics && !rules_.tolerance
          ? rounding_bound(output.dtype, std::max(blocks, blocks_), output.changed.count)
          : 0;
  const double share = widened(output.share, std::max(output.noise, array.noise), bound);
  const auto difference_in = [&](std::uint64_t first, std::uint64_t end) {
    const Mismatch mismatch = compare(memory, output, {first, end}, share);
    return Difference{mismatch.first ? array.name_at(*mismatch.first) : "", "", mismatch.worst,
                      bound};
  };
  // A wrong grid mostly shows at one end, so a large output need not be read whole.
  const std::uint64_t glance = chunk_bytes / size_of(output.dtype);
  if (!output.totals && array.bytes == output.bytes &&
      output.changed.end - output.changed.first > 2 * glance) {
    for (const std::uint64_t start : {output.changed.first, output.changed.end - glance}) {
      if (Difference found = difference_in(start, start + glance)) return found;
    }
  }
  const Changed changed = memory.changes_in(output.array, output.dtype);
  if (has_the_same_totals(memory, output, changed, blocks)) return {};
  if (array.bytes < output.changed.end * size_of(output.dtype) ||
      (array.bytes != output.bytes && changed.end > output.changed.end))
    return {.problem = fmt::format("it changes the size of {}, and so the problem", output.name)};
  return difference_in(std::min(changed.end > 0 ? changed.first : UINT64_MAX, output.changed.first),
                       std::max(changed.end, output.changed.end));
}

std::string KeptResult::new_stray_write(const LaunchMemory& memory) const {
  for (std::size_t k = 0; k < memory.arrays().size(); ++k) {
    if (const std::string stray = memory.stray_write(k); !stray.empty() && !strays_.contains(k))
      return "it writes " + stray;
  }
  return "";
}

Difference KeptResult::difference(const LaunchMemory& memory, std::uint64_t blocks) const {
  if (memory.arrays().size() != array_count_)
    return {.problem = "the program then allocates other memory"};
  Difference all;
  for (std::size_t k = 0; k < array_count_; ++k) {
    const auto output = std::ranges::find(outputs_, k, &Output::array);
    if (output != outputs_.end() && output->unsteady_place.empty()) {
      Difference found = difference(memory, *output, blocks);
      if (found) return found;
      all.rounding = std::max(all.rounding, found.rounding);
    } else if (output == outputs_.end() && memory.has_changed(k)) {
      const DType dtype = memory.type_of(k);
      if (const Changed changed = memory.changes_in(k, dtype); !is_slight(changed, dtype))
        return {memory.arrays()[k].name_at(changed.first), "", HUGE_VAL};
    }
  }
  return all;
}

}  // namespace cudakit::sweep
