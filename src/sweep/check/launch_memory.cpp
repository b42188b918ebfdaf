#include "sweep/check/launch_memory.hpp"

#include "base/text/phrase.hpp"
#include "core/extremes.hpp"
#include "sweep/check/tolerance.hpp"

namespace cudakit::sweep {

std::string Array::name_at(std::uint64_t number) const {
  return fmt::format("{}[{}]", name, number / fields);
}

LaunchMemory::LaunchMemory(HeldLaunch& held, std::vector<Array> arrays)
    : held_(held), arrays_(std::move(arrays)), start_(held.run({}, 0)), now_(start_) {}

void LaunchMemory::run(const Launch& launch, unsigned in_shared) {
  now_ = held_.run(launch, in_shared);
}

void LaunchMemory::blank(std::size_t array, agent::Blank blank) {
  arrays_[array].blank = blank;
  held_.blank(array, blank);
  now_ = start_ = held_.run({}, 0);
}

void LaunchMemory::note_noise(std::size_t array, double share) {
  arrays_[array].noise = std::max(arrays_[array].noise, share);
}

std::string LaunchMemory::stray_write(std::size_t array) const {
  if (now_.at(array).back_guard != start_[array].back_guard)
    return "past the end of " + arrays_[array].name;
  if (now_[array].front_guard != start_[array].front_guard)
    return "before the start of " + arrays_[array].name;
  return "";
}

Buffer LaunchMemory::read(std::size_t array, When when, std::uint64_t offset,
                          std::uint64_t bytes) const {
  Buffer values(bytes);
  if (const agent::Blank& blank = arrays_[array].blank; blank.contents && when == When::start) {
    for (std::uint64_t i = 0; i < bytes; ++i)
      values.data()[i] = static_cast<std::uint8_t>(blank.pattern >> ((offset + i) % 8 * 8));
  } else if (bytes > 0) {
    held_.read(array, when != When::now, offset, values.span());
  }
  return values;
}

DType LaunchMemory::type_of(std::size_t array) const {
  const std::uint64_t bytes = arrays_[array].bytes;
  if (const std::optional<DType> dtype = arrays_[array].dtype)
    return bytes % size_of(*dtype) == 0 ? *dtype : DType::u8;
  for (std::uint64_t offset = 0; offset < bytes; offset += chunk_bytes) {
    const Buffer before = read(array, When::start, offset, std::min(chunk_bytes, bytes - offset));
    const Buffer after = read(array, When::now, offset, before.size());
    if (text_of(before.span()) == text_of(after.span())) continue;
    const auto first =
        std::mismatch(after.data(), after.data() + after.size(), before.data()).first -
        after.data();
    return guess_type(after.span().subspan(static_cast<std::size_t>(first) / 8 * 8), bytes);
  }
  return DType::u8;
}

Changed LaunchMemory::changes_in(std::size_t array, DType dtype) const {
  const std::size_t size = size_of(dtype);
  Changed changed;
  Magnitudes magnitudes;
  for (std::uint64_t offset = 0; has_changed(array) && offset < arrays_[array].bytes;
       offset += chunk_bytes) {
    const std::uint64_t bytes = std::min(chunk_bytes, arrays_[array].bytes - offset);
    const Buffer before = read(array, When::start, offset, bytes);
    const Buffer after = read(array, When::now, offset, bytes);
    if (text_of(before.span()) == text_of(after.span())) continue;
    with_type(dtype, [&]<class T>(T) {
      for (std::uint64_t i = 0; i < bytes / sizeof(T); ++i) {
        if (before.as<BitsOf<T>>()[i] == after.as<BitsOf<T>>()[i]) continue;
        if (changed.end == 0) changed.first = offset / size + i;
        changed.end = offset / size + i + 1;
        ++changed.count;
        if (std::is_integral_v<T>) continue;
        const auto value = cast<double>(after.as<T>()[i]);
        const double step = std::fabs(value - cast<double>(before.as<T>()[i]));
        changed.largest_step = is_finite(step) ? std::max(changed.largest_step, step) : HUGE_VAL;
        magnitudes.add(value);
      }
    });
  }
  changed.magnitude = magnitudes.usual();
  return changed;
}

}  // namespace cudakit::sweep
