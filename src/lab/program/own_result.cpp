#include "lab/program/own_result.hpp"

#include <fcntl.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/files/input_file.hpp"
#include "base/files/output_file.hpp"

namespace cudakit::lab {
namespace {

constexpr std::uint64_t chunk_bytes = LaunchMemory::chunk_bytes;

double epsilon_of(DType dtype) {
  return with_type(dtype, []<class T>(T) { return std::ldexp(1.0, 1 - significant_bits<T>); });
}

/// Whether the launch moved no value by more than rounding could.
bool is_slight(const Changed& changed, double share) {
  return changed.end == 0 || (share > 0 && changed.largest_step <= share * changed.magnitude);
}

/// Between an array as it is now and as it was, in the elements from `range[0]` up to `range[1]`.
std::optional<std::uint64_t> first_difference(const LaunchMemory& memory, std::size_t array,
                                              DType dtype, std::array<std::uint64_t, 2> range,
                                              When when, const Tolerance& tolerance) {
  const std::size_t size = size_of(dtype);
  for (std::uint64_t first = range[0]; first < range[1]; first += chunk_bytes / size) {
    const std::uint64_t count = std::min(chunk_bytes / size, range[1] - first);
    const Buffer now = memory.read(array, When::now, first * size, count * size);
    const Buffer then = memory.read(array, when, first * size, count * size);
    const std::uint64_t same = with_type(dtype, [&]<class T>(T) {
      std::uint64_t i = 0;
      while (i < count && tolerance.allows(now.as<T>()[i], then.as<T>()[i])) ++i;
      return i;
    });
    if (same < count) return first + same;
  }
  return std::nullopt;
}

}  // namespace

OwnResult::OwnResult(LaunchMemory& memory, const Geometry& own, const Habits& habits,
                     std::optional<double> tolerance, bool& may_blank)
    : own_(own), habits_(habits), tolerance_(tolerance), array_count_(memory.arrays().size()) {
  for (std::size_t k = 0; k < array_count_; ++k) {
    if (memory.has_overrun(k)) overrun_[k] = memory.arrays()[k].name;
  }
  keep(memory);
  if (std::exchange(may_blank, false)) {
    blank_stale_outputs(memory);
    may_blank = true;
  }
  find_unsteady_outputs(memory);
}

double OwnResult::share_for(DType dtype) const {
  return is_float(dtype) ? tolerance_.value_or(Tolerance::share_for(dtype)) : 0;
}

void OwnResult::keep(const LaunchMemory& memory) {
  const std::string path = folder_.path() + "/result";
  file_ = Descriptor(open(path.c_str(), O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0600));
  if (!file_) fail_system(path, "create");
  outputs_.clear();
  inputs_.clear();
  std::uint64_t written = 0;
  for (std::size_t k = 0; k < array_count_; ++k) {
    if (!memory.has_changed(k) && memory.arrays()[k].is_passed) inputs_[k] = memory.fingerprint(k);
    if (!memory.has_changed(k)) continue;
    const DType dtype = memory.type_of(k);
    const Changed changed = memory.changes_in(k, dtype);
    double share = share_for(dtype);
    // A small step in place, as of an optimiser, must not pass for having been left out.
    if (!tolerance_ && share > 0 && changed.magnitude > 0)
      share = std::min(
          share, std::max(share * changed.largest_step / changed.magnitude, 4 * epsilon_of(dtype)));
    Output output{k,
                  memory.arrays()[k].name,
                  dtype,
                  memory.arrays()[k].bytes,
                  memory.fingerprint(k),
                  changed,
                  {share, changed.magnitude},
                  written};
    const std::size_t size = size_of(dtype);
    for (std::uint64_t offset = changed.first * size; offset < changed.end * size;
         offset += chunk_bytes) {
      const Buffer values =
          memory.read(k, When::now, offset, std::min(chunk_bytes, changed.end * size - offset));
      write_all(file_.get(), values.span(), path);
      written += values.size();
    }
    const std::uint64_t blocks = count_of(own_.grid);
    if (blocks > 1 && has_a_value_a_block(changed.end, blocks) && blocks * size <= output.bytes)
      output.totals.emplace(memory.read(k, When::now, 0, blocks * size).span(), dtype);
    outputs_.push_back(std::move(output));
  }
}

// An output often has the right values already, from a kernel that did the same job before. A
// launch that left half of it alone would then seem right. So where the same values come of
// starting with zeros, every launch starts so. If it writes only zeros, another byte has to do.
void OwnResult::blank_stale_outputs(LaunchMemory& memory) {
  const auto is_slight_output = [&](const Output& output) {
    return is_slight(output.changed, share_for(output.dtype));
  };
  if (!std::ranges::all_of(outputs_, is_slight_output)) return;
  blank_what_is_written_again(memory);
  if (blanked_.empty() && outputs_.empty()) {
    blank_byte_ = 0x3c;  // A modest number, as a float of any width.
    blank_what_is_written_again(memory);
  }
  memory.run(own_);
  keep(memory);
}

void OwnResult::blank_what_is_written_again(LaunchMemory& memory) {
  for (std::size_t k = 0; k < array_count_; ++k) {
    if (!memory.arrays()[k].may_be_output && std::ranges::count(outputs_, k, &Output::array) == 0)
      continue;
    memory.blank(k, blank_byte_);
    memory.run(own_);
    if (memory.has_changed(k) && is_as_the_program_had_it(memory, k)) {
      blanked_.push_back(k);
    } else {
      memory.blank(k, std::nullopt);
    }
  }
}

/// Of what the launch wrote into an array that was blank.
bool OwnResult::is_as_the_program_had_it(const LaunchMemory& memory, std::size_t array) const {
  const DType dtype = memory.type_of(array);
  const Changed changed = memory.changes_in(array, dtype);
  const Tolerance tolerance{2 * share_for(dtype), changed.magnitude};
  return !first_difference(memory, array, dtype, {changed.first, changed.end}, When::as_found,
                           tolerance);
}

void OwnResult::find_unsteady_outputs(LaunchMemory& memory) {
  constexpr int runs = 3;
  for (int run = 0; run < runs; ++run) {
    memory.run(own_);
    for (Output& output : outputs_) {
      if (memory.fingerprint(output.array) == output.fingerprint || !output.is_steady) continue;
      const Mismatch mismatch = compare(memory, output, output.changed.end);
      const bool is_rounding = habits_.has_atomics && is_float(output.dtype) && !tolerance_ &&
                               mismatch.worst <= most_rounding_noise;
      if (is_rounding)
        output.tolerance.share = widened_by_noise(output.tolerance.share, mismatch.worst);
      output.is_steady = is_rounding || !mismatch.first;
    }
  }
}

bool OwnResult::can_check() const {
  return std::ranges::any_of(outputs_, &Output::is_steady);
}

std::vector<std::string> OwnResult::faults(bool any_block) const {
  std::vector<std::string> faults;
  faults.reserve(overrun_.size());
  for (const auto& [array, name] : overrun_) {
    if (!any_block) faults.push_back("it writes past the end of " + name);
  }
  for (const Output& output : outputs_) {
    if (!output.is_steady) {
      faults.push_back(phrase(
          "{} changes between runs, and so is not compared: it has a race (see @sanitize), or "
          "no fixed order",
          output.name));
    }
  }
  if (outputs_.empty())
    faults.emplace_back("it changes no memory that is known, so nothing can check another block");
  return faults;
}

bool OwnResult::is_scant() const {
  return !habits_.has_atomics && can_check() &&
         std::ranges::all_of(outputs_, [&](const Output& output) {
           return !output.totals && 2 * output.changed.count < count_of(own_.grid);
         });
}

std::string OwnResult::partial_results() const {
  const auto found =
      std::ranges::find_if(outputs_, [](const Output& each) { return each.totals.has_value(); });
  return found != outputs_.end() ? found->name : "";
}

bool OwnResult::has_other_inputs(const LaunchMemory& memory) const {
  return memory.arrays().size() == array_count_ &&
         std::ranges::any_of(inputs_, [&](const auto& input) {
           return memory.starting_fingerprint(input.first) != input.second;
         });
}

void OwnResult::prepare(LaunchMemory& memory) const {
  for (const std::size_t array : blanked_) {
    if (memory.arrays().size() == array_count_) memory.blank(array, blank_byte_);
  }
}

OwnResult::Mismatch OwnResult::compare(const LaunchMemory& memory, const Output& output,
                                       std::uint64_t end) const {
  const std::size_t size = size_of(output.dtype);
  Mismatch mismatch;
  for (std::uint64_t first = output.changed.first; first < end; first += chunk_bytes / size) {
    const std::uint64_t count = std::min(chunk_bytes / size, end - first);
    const Buffer got = memory.read(output.array, When::now, first * size, count * size);
    const Buffer kept(got.size());
    read_at(file_.get(), output.place + (first - output.changed.first) * size, kept.span(),
            folder_.path());
    with_type(output.dtype, [&]<class T>(T) {
      for (std::uint64_t i = 0; i < count; ++i) {
        const T a = kept.as<T>()[i];
        const T b = got.as<T>()[i];
        if (Tolerance{}.allows(a, b)) continue;
        mismatch.worst =
            std::max(mismatch.worst, output.tolerance.deviation(cast<double>(a), cast<double>(b)));
        if (!mismatch.first && !output.tolerance.allows(a, b)) mismatch.first = first + i;
      }
    });
    if (mismatch.first && mismatch.worst > most_rounding_noise) break;
  }
  return mismatch;
}

std::string OwnResult::difference(const LaunchMemory& memory, const Output& output,
                                  std::uint64_t blocks) const {
  const std::size_t size = size_of(output.dtype);
  const std::uint64_t bytes = memory.arrays()[output.array].bytes;
  if (bytes == output.bytes && memory.fingerprint(output.array) == output.fingerprint) return "";
  const Changed changed = memory.changes_in(output.array, output.dtype);
  const std::uint64_t own_blocks = count_of(own_.grid);
  if (output.totals && has_a_value_a_block(changed.end, blocks) && blocks * size <= bytes) {
    const BlockTotals totals(memory.read(output.array, When::now, 0, blocks * size).span(),
                             output.dtype);
    // With a block for each row, fewer blocks give the same values for fewer rows.
    const bool is_only_a_part =
        blocks < own_blocks && !compare(memory, output, std::min(blocks, output.changed.end)).first;
    if (!is_only_a_part &&
        output.totals->agree_with(totals, share_for(output.dtype), habits_.may_pick))
      return "";
  }
  if (bytes < output.changed.end * size ||
      (bytes != output.bytes && changed.end > output.changed.end))
    return fmt::format("it changes the size of {}, and so the problem", output.name);
  std::optional<std::uint64_t> first = compare(memory, output, output.changed.end).first;
  // Outside what the program's launch changed, it has to be as it started.
  for (const std::array range :
       {std::array{changed.first, std::min(changed.end, output.changed.first)},
        std::array{std::max(changed.first, output.changed.end), changed.end}}) {
    if (!first)
      first = first_difference(memory, output.array, output.dtype, range, When::start,
                               output.tolerance);
  }
  return first ? fmt::format("{}[{}] differs from the program's own result", output.name, *first)
               : "";
}

std::string OwnResult::difference(const LaunchMemory& memory, std::uint64_t blocks) const {
  if (memory.arrays().size() != array_count_) return "the program then allocates other memory";
  for (std::size_t k = 0; k < array_count_; ++k) {
    if (memory.has_overrun(k) && !overrun_.contains(k))
      return "it writes past the end of " + memory.arrays()[k].name;
  }
  for (std::size_t k = 0; k < array_count_; ++k) {
    const auto output = std::ranges::find(outputs_, k, &Output::array);
    if (output != outputs_.end()) {
      if (std::string found = output->is_steady ? difference(memory, *output, blocks) : "";
          !found.empty())
        return found;
    } else if (memory.has_changed(k)) {
      const DType dtype = memory.type_of(k);
      if (!is_slight(memory.changes_in(k, dtype), share_for(dtype)))
        return fmt::format("it changes {}, which the program's own launch does not",
                           memory.arrays()[k].name);
    }
  }
  return "";
}

}  // namespace cudakit::lab
