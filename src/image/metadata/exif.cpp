#include "image/metadata/exif.hpp"

#include <chrono>
#include <cmath>
#include <numeric>

#include "base/text/text.hpp"
#include "image/format.hpp"
#include "image/metadata/tiff_block.hpp"

namespace cudakit {
namespace {

constexpr unsigned x_resolution_tag = 0x011a;
constexpr unsigned y_resolution_tag = 0x011b;
constexpr unsigned resolution_unit_tag = 0x0128;
constexpr unsigned inch_unit = 2;

/// Up to its NUL; empty if the tag is absent.
std::string_view text_in(Bytes exif, std::size_t directory, unsigned tag) {
  const TiffBlock tiff(exif);
  const auto field = tiff.find(directory, tag);
  if (!field) return "";
  const std::size_t at = field->count <= 4 ? field->value_at : field->value;
  if (!tiff.holds(at, field->count)) return "";
  const std::string_view text = text_of(exif.subspan(at, field->count));
  return text.substr(0, text.find('\0'));
}

}  // namespace

std::string exif_of(const std::string& path, std::uint64_t max_pixels) {
  using namespace std::string_view_literals;
  constexpr std::size_t two_segments = 128 << 10;
  InputFile file(path);
  const std::string_view start = text_of(file.peek(two_segments));
  if (&format_of(bytes_of(start)) == &jpeg_format) {
    const std::size_t label = start.find("Exif\0\0"sv);
    if (label < two_segments / 2 && label >= 4 && start.substr(label - 4, 2) == "\xff\xe1")
      return std::string(without_exif_name(start.substr(label)));
  }
  const Buffer contents = file.read_rest();
  return parse_image(contents.span(), max_pixels)->metadata().exif;
}

std::optional<double> capture_time_in(Bytes exif) {
  namespace chrono = std::chrono;
  constexpr unsigned exif_directory_tag = 0x8769;
  constexpr unsigned time_tag = 0x9003;
  constexpr unsigned zone_tag = 0x9011;
  constexpr unsigned fraction_tag = 0x9291;
  const TiffBlock tiff(exif);
  const auto directory = tiff.find(tiff.first_directory(), exif_directory_tag);
  if (!directory) return std::nullopt;
  const std::string_view time = text_in(exif, directory->value, time_tag);  // 2021:06:01 20:15:00
  if (time.size() < 19) return std::nullopt;
  const auto number = [](std::string_view text, std::size_t at, std::size_t size = 2) {
    return whole_number<int>(text.substr(at, size)).value_or(0);
  };
  const chrono::year_month_day day{chrono::year(number(time, 0, 4)), chrono::month(number(time, 5)),
                                   chrono::day(number(time, 8))};
  if (!day.ok()) return std::nullopt;
  double minutes = 1440 * static_cast<double>(chrono::sys_days(day).time_since_epoch().count()) +
                   60 * number(time, 11) + number(time, 14);
  if (const std::string_view zone = text_in(exif, directory->value, zone_tag); zone.size() == 6)
    minutes -= (zone[0] == '-' ? -1 : 1) * (60 * number(zone, 1) + number(zone, 4));
  std::string_view digits = text_in(exif, directory->value, fraction_tag).substr(0, 6);
  digits = digits.substr(0, digits.find(' '));
  return 60 * minutes + number(time, 17) +
         number(digits, 0, digits.size()) / std::pow(10, digits.size());
}

std::optional<Resolution> resolution_in(Bytes exif) {
  constexpr unsigned centimetre_unit = 3;
  const TiffBlock tiff(exif);
  const auto unit = tiff.find(tiff.first_directory(), resolution_unit_tag);
  if (unit && unit->value != inch_unit && unit->value != centimetre_unit) return std::nullopt;
  const auto per_inch = [&](unsigned tag) {
    const auto field = tiff.find(tiff.first_directory(), tag);
    if (!field || tiff.read(field->value + 4, 4) == 0) return 0.0;
    return static_cast<double>(tiff.read(field->value, 4)) /
           static_cast<double>(tiff.read(field->value + 4, 4)) *
           (unit && unit->value == centimetre_unit ? 2.54 : 1);
  };
  const Resolution resolution{per_inch(x_resolution_tag), per_inch(y_resolution_tag)};
  return resolution.x > 0 && resolution.y > 0 ? std::optional(resolution) : std::nullopt;
}

std::pair<std::uint32_t, std::uint32_t> as_rational(double value) {
  constexpr std::uint32_t parts = 100;
  const auto whole = static_cast<std::uint32_t>(std::min(std::round(value * parts), 4e9));
  return {whole / std::gcd(whole, parts), parts / std::gcd(whole, parts)};
}

std::string exif_with(Resolution resolution) {
  constexpr unsigned short_type = 3;
  constexpr unsigned rational_type = 5;
  constexpr unsigned values_at = 50;  // After the header, and a directory of three entries.
  const auto entry = [](unsigned tag, unsigned type, std::uint32_t value) {
    return big_endian(tag, 2) + big_endian(type, 2) + big_endian(1, 4) + big_endian(value, 4);
  };
  std::string exif = "MM" + big_endian(42, 2) + big_endian(8, 4) + big_endian(3, 2) +
                     entry(x_resolution_tag, rational_type, values_at) +
                     entry(y_resolution_tag, rational_type, values_at + 8) +
                     entry(resolution_unit_tag, short_type, inch_unit << 16) + big_endian(0, 4);
  for (const auto& [over, under] : {as_rational(resolution.x), as_rational(resolution.y)})
    exif += big_endian(over, 4) + big_endian(under, 4);
  return exif;
}

}  // namespace cudakit
