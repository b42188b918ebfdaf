#include "cli/commands/commands.hpp"
#include "cli/spec/groups.hpp"
#include "cli/values.hpp"

namespace cudakit::cli {
namespace {

Adjustment& adjustment_of(Request& request) {
  return request.adjustment ? *request.adjustment : request.adjustment.emplace();
}

GroupSpec batch_group() {
  return {"Batches",
          {
              {"-r,--recursive", "", "Descend into subfolders",
               [](Request& r, Text) { r.images.recursive = true; }},
              {"--files-from", "FILE", "Read input names from FILE, one a line",
               [](Request& r, Text v) { r.files_from = parse_name(v); }},
              {"-0,--null",
               "",
               "Those names are separated by NUL",
               [](Request& r, Text) { r.nul_separated = true; },
               {},
               "--files-from"},
              {"--skip-existing", "", "Leave existing outputs alone",
               [](Request& r, Text) { r.images.skip_existing = true; }},
              {"--journal", "FILE", "Record progress, and skip what FILE shows done",
               [](Request& r, Text v) { r.images.journal = parse_name(v); }},
              {"-y,--yes", "", "Do not ask before an extreme --in-place adjustment",
               [](Request& r, Text) { r.assume_yes = true; }},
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
          {"--quality", "Q", "JPEG quality, 1 to 100 (default: the input's tables)",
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
  const GroupSpec adjustment{
      "Adjustment (with none: --factor 1.2)",
      {
          {"--factor", "F", "Multiply each colour sample by F: 1.2, 120% or 6/5",
           [](Request& r, Text v) { adjustment_of(r).factor = parse_real_factor(v); }},
          {"--offset", "N", "Then add N, in 8-bit steps",
           [](Request& r, Text v) { adjustment_of(r).offset = parse_real(v); }},
          {"--gamma", "G", "First apply a gamma; above 1 lifts the shadows",
           [](Request& r, Text v) { adjustment_of(r).gamma = parse_real(v); }},
          {"--exposure", "EV", "Before all, scale the light by 2^EV",
           [](Request& r, Text v) { adjustment_of(r).exposure = parse_real(v); }},
      }};
  const GroupSpec output{
      "Output (one of these)",
      {
          {"-o,--output", "FILE", "Write one image; its extension can convert it",
           [](Request& r, Text v) { r.output = parse_name(v); }},
          {"--out-dir", "DIR", "Write into DIR, keeping paths within named folders",
           [](Request& r, Text v) { r.images.out_dir = parse_name(v); }},
          {"--in-place", "", "Replace the inputs",
           [](Request& r, Text) { r.images.in_place = true; }},
      }};
  return {adjustment, output, batch_group(), encoding_group(), launch_group(Family::brighten),
          log_group()};
}

}  // namespace

CommandSpec image_command() {
  const Operation& operation = operation_of(Family::brighten);
  return {operation.command,
          run_brighten,
          std::string(operation.summary),
          "INPUT...  -o FILE | --out-dir DIR | --in-place  [OPTIONS]",
          "Each INPUT is a PNG, JPEG, PNM, BMP or TGA image, or a folder of them; - is stdin.",
          image_groups(),
          {"brighten-image photo.png -o bright.png --factor 1.2 --block 16x16",
           "brighten-image photos -r --out-dir bright --exposure 0.5",
           "brighten-image photos --in-place --journal photos.journal"}};
}

}  // namespace cudakit::cli
