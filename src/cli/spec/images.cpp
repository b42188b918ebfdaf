#include "base/errors.hpp"
#include "base/text/text.hpp"
#include "cli/commands/commands.hpp"
#include "cli/spec/groups.hpp"
#include "cli/sweep_values.hpp"
#include "cli/values.hpp"
#include "image/format.hpp"

namespace cudakit::cli {
namespace {

/// The fixed adjustments combine. Each way of choosing stands alone.
template <class Kind>
Kind& correction_of(Request& request, const char* option) {
  if (!request.correction) {
    request.correction = Kind{};
    request.correction_option = option;
  }
  if (!std::holds_alternative<Kind>(*request.correction)) {
    fail_usage("{} and {} exclude each other: give the amount, or one way to choose it",
               request.correction_option, option);
  }
  return std::get<Kind>(*request.correction);
}

OptionSpec amount(const char* name, const char* value, const char* help, double Adjustment::* field,
                  double (*parse)(std::string_view) = parse_real) {
  return {name, value, help,
          [=](Request& r, Text v) { correction_of<Adjustment>(r, name).*field = parse(v); }};
}

GroupSpec adjustment_group() {
  return {
      "Adjustment, in this order (with none: --factor 1.2)",
      {
          amount("--exposure", "EV", "Scale the light by 2^EV", &Adjustment::exposure),
          amount("--lift", "EV", "As --exposure, but keep the hue, and let nothing clip",
                 &Adjustment::lift),
          amount("--shadows", "EV", "Lift by up to EV where the surroundings are dark",
                 &Adjustment::shadows),
          amount("--gamma", "G", "Apply a gamma; above 1 opens the shadows", &Adjustment::gamma),
          amount("--factor", "F", "Multiply each colour sample by F: 1.2, 120% or 6/5",
                 &Adjustment::factor, parse_real_factor),
          amount("--offset", "N", "Add N, in 8-bit steps", &Adjustment::offset),
          {"--denoise",
           "S|auto",
           "Smooth noise of about S 8-bit steps, and keep edges",
           [](Request& r, Text v) {
             r.choosing.denoise = v == "auto" ? measured_noise : parse_amount(v);
           },
           {"auto"}},
      }};
}

GroupSpec choosing_group() {
  return {"Or let cudakit choose each image's adjustment",
          {
              {"--auto", "", "Light dark and backlit pictures, and leave the rest",
               [](Request& r, Text) { correction_of<Automatic>(r, "--auto"); }},
              {"--target", "B", "Bring each to the brightness B, from 0 to 255",
               [](Request& r, Text v) {
                 correction_of<Target>(r, "--target").brightness = parse_real(v);
               }},
              {"--match", "FILE", "Bring each to the brightness of that image",
               [](Request& r, Text v) { correction_of<Match>(r, "--match").file = parse_name(v); }},
              {"--deflicker", "N", "Give each frame the mean light of the N around it",
               [](Request& r, Text v) {
                 correction_of<Deflicker>(r, "--deflicker").frames = parse_between(v, 2, 1'000'000);
               }},
              {"--max-stops", "N", "The most stops to choose (default: 6)",
               [](Request& r, Text v) {
                 r.choosing.max_stops = parse_amount(v);
                 r.choosing_option = "--max-stops";
               }},
              {"--bias", "EV", "Add these stops to what is chosen",
               [](Request& r, Text v) {
                 r.choosing.bias = parse_real(v);
                 r.choosing_option = "--bias";
               }},
              choice("--meter", "WHAT", "For --target and --match: mean, or a plain backdrop",
                     {"mean", "backdrop"},
                     [](Request& r, std::size_t k) { r.meter = static_cast<Meter>(k); }),
          }};
}

Rgb parse_colour(std::string_view text) {
  std::string digits = lower_case(text.substr(text.starts_with('#') ? 1 : 0));
  if (digits == "white" || digits == "black") digits.assign(6, digits == "white" ? 'f' : '0');
  if (digits.size() != 6 || digits.find_first_not_of("0123456789abcdef") != std::string::npos)
    expected("white, black, or a colour such as '#f0e8d8'");
  const auto part = [&](std::size_t at) {
    return static_cast<std::uint8_t>(std::stoi(digits.substr(at, 2), nullptr, 16));
  };
  return {part(0), part(2), part(4)};
}

GroupSpec delivery_group() {
  return {
      "Delivery",
      {
          {"--max-size", "N", "Shrink so that no side is over N pixels; turn upright",
           [](Request& r, Text v) { r.images.encoding.max_size = parse_between(v, 1, INT32_MAX); }},
          choice("--strip", "WHAT", "Remove gps (the location) or all metadata", {"gps", "all"},
                 [](Request& r, std::size_t k) {
                   r.images.encoding.strip = k == 0 ? Strip::gps : Strip::all;
                 }),
          {"--background",
           "COLOUR",
           "Flatten transparency onto white, black or #rrggbb",
           [](Request& r, Text v) { r.images.encoding.background = parse_colour(v); },
           {"white", "black"}},
      }};
}

GroupSpec output_group() {
  return {"Output",
          {
              {"-o,--output", "FILE", "Write one image; its extension can convert it",
               [](Request& r, Text v) { r.output = parse_name(v); }},
              {"--out-dir", "DIR", "Write into DIR, keeping paths within named folders",
               [](Request& r, Text v) { r.images.out_dir = parse_name(v); }},
              {"--in-place", "", "Replace the inputs",
               [](Request& r, Text) { r.images.in_place = true; }},
              {"--backup",
               "DIR",
               "First put each original that is replaced in DIR",
               [](Request& r, Text v) { r.images.backup = parse_name(v); },
               {},
               "--in-place"},
              {"--suffix", "S", "Put S before the extension; alone, write beside each input",
               [](Request& r, Text v) {
                 if (v.empty() || v.starts_with("--")) expected("some text, such as _bright");
                 r.images.suffix = v;
               }},
              {"--out-format",
               "FORMAT",
               "Convert to png, jpeg, tiff or webp",
               [](Request& r, Text v) { r.images.out_format = parse_name(v); },
               {"png", "jpeg", "tiff", "webp"}},
              {"--preserve-times", "", "Give each output its input's modification time",
               [](Request& r, Text) { r.images.preserve_times = true; }},
              {"--stats", "", "Write no image: print each one's brightness and levels",
               [](Request& r, Text) { r.stats = true; }},
              {"--preview", "FILE", "Write only this sheet: up to 12 images, before and after",
               [](Request& r, Text v) { r.preview = parse_name(v); }},
          }};
}

std::vector<std::string> type_suggestions() {
  std::vector<std::string> names{"all"};
  for (const ImageFormat* format : image_formats()) names.push_back(lower_case(format->name));
  return names;
}

GroupSpec batch_group() {
  return {"Batches",
          {
              {"-r,--recursive", "", "Descend into subfolders",
               [](Request& r, Text) { r.images.recursive = true; }},
              {"--types", "LIST|all",
               "The formats that a folder stands for (default: those\nthat can be written; with "
               "--out-format, all)",
               [](Request& r, Text v) { r.images.types = parse_names(v); }, type_suggestions()},
              {.names = "--exclude",
               .value = "GLOB",
               .help = "Pass over files and folders with such a name or path",
               .apply = [](Request& r, Text v) { r.images.exclude.push_back(parse_name(v)); },
               .repeats = true},
              {"--files-from", "FILE", "Read input names from FILE, one a line",
               [](Request& r, Text v) { r.files_from = parse_name(v); }},
              {"-0,--null",
               "",
               "The names of --files-from are separated by NUL",
               [](Request& r, Text) { r.nul_separated = true; },
               {},
               "--files-from"},
              {"--skip-existing", "", "Leave existing outputs alone",
               [](Request& r, Text) { r.images.skip_existing = true; }},
              {"--overwrite", "", "Let an output among the inputs replace a file",
               [](Request& r, Text) { r.images.overwrite = true; }},
              {"--journal", "FILE", "Record progress, and skip what FILE shows done",
               [](Request& r, Text v) { r.images.journal = parse_name(v); }},
              {"-y,--yes", "",
               "Go on where --in-place would whiten or blacken\noriginals, or drop parts of them",
               [](Request& r, Text) { r.images.yes = true; }},
              {"--shard", "K/N", "Do only the K-th of N parts of the inputs",
               [](Request& r, Text v) { r.images.shard = parse_shard(v); }},
              {"--memory", "BYTES", "The most to hold at once, such as 512Mi",
               [](Request& r, Text v) { r.options.memory = parse_count(v); }},
          }};
}

GroupSpec encoding_group() {
  return {
      "Encoding",
      {
          choice("--compression", "EFFORT", "fast (default) or small", {"fast", "small"},
                 [](Request& r, std::size_t k) {
                   r.images.encoding.compression = static_cast<Compression>(k);
                 }),
          {"--quality", "Q", "Of JPEG and WebP, 1 to 100 (default: as the input's)",
           [](Request& r, Text v) {
             r.images.encoding.quality = static_cast<int>(parse_between(v, 1, 100));
           }},
          choice(
              "--codec", "CODEC", "auto (default), or stb: 8 bits and no metadata", {"auto", "stb"},
              [](Request& r, std::size_t k) { r.images.encoding.codec = static_cast<Codec>(k); }),
          {"--max-pixels", "N", "Refuse larger images (default: 2^30)",
           [](Request& r, Text v) { r.images.encoding.max_pixels = parse_count(v); }},
      }};
}

std::vector<GroupSpec> image_groups() {
  return {adjustment_group(),
          choosing_group(),
          delivery_group(),
          output_group(),
          batch_group(),
          encoding_group(),
          launch_group(Family::brighten),
          log_group()};
}

}  // namespace

CommandSpec image_command() {
  const Operation& operation = operation_of(Family::brighten);
  return {
      operation.command,
      run_brighten,
      std::string(operation.summary),
      "INPUT...  -o FILE | --out-dir DIR | --in-place | --stats  [OPTIONS]",
      "Each INPUT is an image or a folder; - is stdin. It reads PNG, JPEG, TIFF, WebP,\nHEIC, "
      "AVIF, PNM, BMP and TGA.",
      image_groups(),
      {"brighten-image photo.png -o bright.png --factor 1.2 --block 16x16",
       "brighten-image photos --auto --max-size 2048 --strip gps --out-dir client",
       "brighten-image photos -r --stats", "brighten-image photos -r --auto --preview sheet.png",
       "brighten-image photos --in-place --journal photos.journal"}};
}

}  // namespace cudakit::cli
