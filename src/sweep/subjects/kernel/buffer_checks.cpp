#include "sweep/subjects/kernel/buffer_checks.hpp"

#include "base/text/phrase.hpp"

namespace cudakit::sweep {
namespace {

/// Eight bytes of a value that no seeded buffer has: 77 as an integer, and otherwise `real`.
std::uint64_t odd_pattern(DType dtype, double real) {
  std::uint64_t pattern = with_type(dtype, [&]<class T>(T) {
    return AnyElement::of(cast<T>(std::is_integral_v<T> ? 77 : real)).bits;
  });
  for (std::size_t size = size_of(dtype); size < 8; size *= 2) pattern |= pattern << (8 * size);
  return pattern;
}

void set_odd_guards(KernelHost& host, bool are_odd) {
  for (std::size_t k = 0; k < host.buffers().size(); ++k)
    host.memory().blank(k, {false, are_odd, odd_pattern(host.buffers()[k].dtype(), -77.5)});
}

// What is written does not depend on what was there. So if the buffer starts out otherwise, just
// the unwritten elements end otherwise. Where more do, the kernel works in place.
std::string find_gap(const LaunchMemory& memory, const KeptResult& result,
                     const KeptResult::Output& output) {
  // A buffer's length is a guess, and much too long for a few totals.
  const std::uint64_t length = output.bytes / size_of(output.dtype);
  const std::uint64_t count = output.changed.end <= length / 8 ? output.changed.end : length;
  if (output.changed.count == count || output.totals) return "";
  const Mismatch unlike = result.compare(memory, output, {0, count}, output.share, When::as_found);
  const std::uint64_t touched = memory.changes_in(output.array, output.dtype).count;
  if (!unlike.first || unlike.count + std::max(touched, output.changed.count) > count) return "";
  return phrase(
      "it leaves part of {0} unwritten, first {1}; if {0} is shorter, give @arg {0}=LENGTH",
      output.name, memory.arrays()[output.array].name_at(*unlike.first));
}

}  // namespace

std::string run_guarded(KernelHost& host, const Launch& launch, unsigned in_shared) {
  host.memory().run(launch, in_shared);
  for (std::size_t k = 0; k < host.buffers().size(); ++k) {
    if (const std::string stray = host.memory().stray_write(k); !stray.empty()) {
      return phrase("it wrote {}; check the bounds, or give @arg {}=LENGTH", stray,
                    host.buffers()[k].name);
    }
  }
  return "";
}

std::string run_twice(KernelHost& host, const Launch& launch, const CheckRules& rules, Row& row) {
  LaunchMemory& memory = host.memory();
  set_odd_guards(host, true);
  std::string stray = run_guarded(host, launch, large_word);
  const Fingerprints with_odd_guards = memory.fingerprints();
  set_odd_guards(host, false);
  if (stray.empty()) stray = run_guarded(host, launch, large_negative_word);
  constexpr auto contents = &agent::Fingerprint::contents;
  if (!stray.empty() ||
      std::ranges::equal(with_odd_guards, memory.fingerprints(), {}, contents, contents))
    return stray;

  KeptResult usual(memory, 0, rules);
  if (rules.traits.has_atomics) usual.study_noise(memory, launch);
  set_odd_guards(host, true);
  memory.run(launch, large_word);
  std::string place = usual.difference(memory, 0).place;
  for (const KeptResult::Output& output : usual.outputs()) {
    if (place.empty()) place = output.unsteady_place;
  }
  set_odd_guards(host, false);
  memory.run(launch, large_negative_word);
  if (place.empty()) return "";
  row.is_unsteady = true;
  return place +
         " changes between runs: it reads past an end or unset shared memory, or has a race";
}

std::string compare_with_expected(KernelHost& host, std::optional<double> tolerance) {
  for (std::size_t k = 0; k < host.buffers().size(); ++k) {
    const Argument& buffer = host.buffers()[k];
    if (!buffer.expected) continue;
    const DType dtype = buffer.dtype();
    const Array& array = host.memory().arrays()[k];
    const Buffer expected = buffer.expected->make(dtype, buffer.expected->file->outline.size(), 0);
    Magnitudes magnitudes;
    magnitudes.add(expected.span(), dtype);
    Mismatch mismatch;
    mismatch.add(expected.span(), host.memory().read(k, When::now, 0, expected.size()).span(),
                 dtype, {widened(share_for(dtype, tolerance), array.noise, 0), magnitudes.usual()});
    if (mismatch.first)
      return Difference{array.name_at(*mismatch.first)}.from(buffer.expected->file->path);
  }
  return "";
}

// A buffer that stayed the same counts as read, once. One that changed counts as written, and as
// read too if the launch leaves something else in it when it starts out different.
Footprint find_footprint(KernelHost& host, const Launch& launch, const KeptResult& result) {
  LaunchMemory& memory = host.memory();
  Footprint footprint;
  for (const Array& array : memory.arrays()) footprint.bytes += array.bytes;
  for (const KeptResult::Output& output : result.outputs()) {
    memory.blank(output.array, {true, false, odd_pattern(output.dtype, 1.5)});
    memory.run(launch);
    // A stretch in the middle, since a stencil leaves its border alone.
    const std::uint64_t span = output.changed.end - output.changed.first;
    const std::uint64_t probe = output.changed.first + span / 2 + span / 40'009;
    const std::uint64_t unlike =
        result.compare(memory, output, {probe, std::min(probe + 16, output.changed.end)}, 0).count;
    const bool is_read = unlike > 0;
    const bool works_in_place = unlike == 16 && 10 * output.changed.count > 9 * span;
    footprint.bytes += span * size_of(output.dtype) * (is_read ? 2 : 1) - output.bytes;
    if (footprint.gap.empty() && !works_in_place && !host.buffers()[output.array].input)
      footprint.gap = find_gap(memory, result, output);
    memory.blank(output.array, {});
  }
  if (result.outputs().empty())
    footprint.gap = phrase("it leaves every buffer as it was; see @input and @arg");
  return footprint;
}

}  // namespace cudakit::sweep
