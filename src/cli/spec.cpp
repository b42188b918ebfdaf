#include "cli/spec.hpp"

#include <array>
#include <stdexcept>

#include "cli/values.hpp"
#include "gpu/ladder.hpp"

namespace cudakit::cli {
namespace {

using Text = const std::string&;

/// An unset shell variable must not pass for "no file", nor make a name of the next option.
std::string name_from(Text text) {
  if (text.empty() || text.starts_with("--")) throw std::invalid_argument("expected a name");
  return text;
}

Adjustment& adjustment_of(Request& request) {
  return request.adjustment ? *request.adjustment : request.adjustment.emplace();
}

std::string kernel_help(gpu::Family family) {
  std::string help = "The kernel (default: the last)";
  for (const gpu::Rung& rung : gpu::ladder(family)) {
    help += "\n  " + std::string(rung.name) + ": " + std::string(rung.summary);
  }
  return help;
}

GroupSpec launch_group(gpu::Family family) {
  const bool images = family == gpu::Family::brighten;
  return {"Device and launch",
          {
              {.names = "--device",
               .value = "DEVICE",
               .help = "auto, cpu, gpu or gpu:N (default: $CUDAKIT_DEVICE, else auto)",
               .apply = [](Request& r, Text v) { r.options.device = parse_device(v); },
               .environment = "CUDAKIT_DEVICE"},
              {"--block", images ? "X|XxY" : "X", "Threads per block, 1 to 1024 (default: auto)",
               [](Request& r, Text v) { r.options.block = parse_block(v); }},
              {"--grid", "N", "Blocks in the grid",
               [](Request& r, Text v) { r.options.grid = parse_count(v); }},
              {"--kernel", "NAME", kernel_help(family),
               [](Request& r, Text v) { r.options.kernel = name_from(v); }},
              {"--threads", "N", "CPU threads (default: every core allowed)",
               [](Request& r, Text v) { r.options.threads = parse_between(v, 1, 4096); }},
              {"--verify", "", "Check the result against a scalar reference",
               [](Request& r, Text) { r.options.verify = true; }},
              {"--no-verify", "", "Do not check, even generated input",
               [](Request& r, Text) { r.options.verify = false; }},
              {"--dry-run", "", "Print the plan and write nothing; needs no GPU",
               [](Request& r, Text) { r.options.dry_run = true; }},
          }};
}

GroupSpec log_group() {
  return {"Reporting",
          {
              {"--json", "", "Print one JSON report in place of the result",
               [](Request& r, Text) { r.json = true; }},
              {"--log-file", "FILE", "Append the log to FILE too",
               [](Request& r, Text v) { r.log_file = name_from(v); }},
              {"-q,--quiet", "", "Show errors only", [](Request& r, Text) { r.quiet = true; }},
              {"-v,--verbose", "", "Show more detail", [](Request& r, Text) { r.verbose = true; }},
          }};
}

GroupSpec generator_group() {
  return {"Generated input",
          {
              {"--n", "N", "Generate N elements: 1000000, 1e6, 2^20, 64M, 64Mi",
               [](Request& r, Text v) {
                 r.generate = true;
                 r.generated.n = parse_count(v);
               }},
              {"--fill", "HOW", "random (default), iota, X or X,Y",
               [](Request& r, Text v) { parse_fill(v, r.generated); }, "--n"},
              {"--seed", "S", "The random seed (default: 0)",
               [](Request& r, Text v) { r.generated.seed = parse_count(v); }, "--n"},

          }};
}

GroupSpec reading_group() {
  static constexpr std::array<std::string_view, 2> answers{"no", "yes"};
  return {"Reading",
          {
              {"--dtype", "T",
               "f16, f32, f64, i8 to i64, u8 to u64: of generated (f32),\ntext (f64) and raw input",
               [](Request& r, Text v) { r.vectors.dtype = parse_dtype(v); }},
              {"--format", "FORMAT", "npy, raw or text, whatever the file's name",
               [](Request& r, Text v) { r.vectors.format = parse_format(v); }},
              {"--column", "NAME|K", "One column of a table; K counts from 1",
               [](Request& r, Text v) { r.vectors.text.column = name_from(v); }},
              {"--skip-rows", "K", "Lines to pass over first",
               [](Request& r, Text v) { r.vectors.text.skip_rows = parse_count(v); }},
              {"--delimiter", "C", "Between cells: a character, tab or space",
               [](Request& r, Text v) { r.vectors.text.delimiter = parse_mark(v); }},
              {"--decimal", "C", "The decimal mark",
               [](Request& r, Text v) { r.vectors.text.decimal = parse_mark(v); }},
              {"--thousands", "C", "Between groups of three digits",
               [](Request& r, Text v) { r.vectors.text.thousands = parse_mark(v); }},
              {"--header", "yes|no", "Whether the first row names the columns",
               [](Request& r, Text v) { r.vectors.text.header = parse_choice(v, answers) == 1; }},
              {"--comments", "yes|no", "Whether a line that starts with # is a comment",
               [](Request& r, Text v) { r.vectors.text.comments = parse_choice(v, answers) == 1; }},
          }};
}

GroupSpec streaming_group() {
  static constexpr std::array<std::string_view, 2> memories{"pinned", "pageable"};
  return {"Streaming",
          {
              {"--chunk", "BYTES", "Of each array at a time (default: 2Mi; on the CPU 512Ki)",
               [](Request& r, Text v) {
                 r.options.chunk_bytes = parse_count(v);
                 if (r.options.chunk_bytes == 0)
                   throw std::invalid_argument("expected more than 0");
               }},
              {"--streams", "N", "Chunks in flight on a GPU (default: up to 8)",
               [](Request& r, Text v) { r.options.streams = parse_between(v, 1, 64); }},
              {"--host-memory", "KIND", "pinned (default) or pageable buffers for a GPU's copies",
               [](Request& r, Text v) {
                 r.options.host_memory = static_cast<HostMemory>(parse_choice(v, memories));
               }},
          }};
}

std::vector<GroupSpec> elementwise_groups(const char* number, const char* value, const char* help) {
  static constexpr std::array<std::string_view, 3> overflows{"error", "wrap", "saturate"};
  const GroupSpec result{
      "Result",
      {
          {number, value, help, [](Request& r, Text v) { r.scalar = parse_scalar(v); }},
          {"-o,--output", "FILE", "Write .npy, raw (.bin, .raw) or text (default: stdout)",
           [](Request& r, Text v) { r.output = name_from(v); }},
          {"--out-format", "FORMAT", "npy, raw or text, whatever the extension",
           [](Request& r, Text v) { r.out_format = parse_format(v); }},
          {"--overflow", "HOW", "For integers: error (default), wrap or saturate",
           [](Request& r, Text v) {
             r.options.overflow = static_cast<Overflow>(parse_choice(v, overflows));
           }},
      }};
  return {result,
          reading_group(),
          generator_group(),
          launch_group(gpu::Family::elementwise),
          streaming_group(),
          log_group()};
}

std::vector<GroupSpec> reduce_groups() {
  const GroupSpec result{
      "Result",
      {
          {"--op", "LIST", "Any of sum,mean,min,max,argmin,argmax (default: sum)",
           [](Request& r, Text v) { r.reductions = parse_reductions(v); }},
          {"--skip-nan", "", "Pass over NaN and empty cells",
           [](Request& r, Text) { r.vectors.skip_nan = true; }},
      }};
  return {result,
          reading_group(),
          generator_group(),
          launch_group(gpu::Family::reduce),
          streaming_group(),
          log_group()};
}

GroupSpec batch_group() {
  return {"Batches",
          {
              {"-r,--recursive", "", "Descend into subfolders",
               [](Request& r, Text) { r.images.recursive = true; }},
              {"--files-from", "FILE", "Read input names from FILE, one a line",
               [](Request& r, Text v) { r.files_from = name_from(v); }},
              {"-0,--null", "", "Those names are separated by NUL",
               [](Request& r, Text) { r.nul_separated = true; }, "--files-from"},
              {"--skip-existing", "", "Leave existing outputs alone",
               [](Request& r, Text) { r.images.skip_existing = true; }},
              {"--journal", "FILE", "Record progress, and skip what FILE shows done",
               [](Request& r, Text v) { r.images.journal = name_from(v); }},
              {"--shard", "K/N", "Do only the K-th of N parts of the inputs",
               [](Request& r, Text v) { r.images.shard = parse_shard(v); }},
              {"--memory", "BYTES", "The most to hold at once, such as 512Mi",
               [](Request& r, Text v) { r.options.memory = parse_count(v); }},
          }};
}

GroupSpec encoding_group() {
  static constexpr std::array<std::string_view, 2> efforts{"fast", "small"};
  static constexpr std::array<std::string_view, 2> codecs{"auto", "stb"};
  return {"Encoding",
          {
              {"--compression", "EFFORT", "fast (default) or small",
               [](Request& r, Text v) {
                 r.images.encoding.compression = static_cast<Compression>(parse_choice(v, efforts));
               }},
              {"--quality", "Q", "JPEG quality, 1 to 100 (default: the input's tables)",
               [](Request& r, Text v) {
                 r.images.encoding.quality = static_cast<int>(parse_between(v, 1, 100));
               }},
              {"--codec", "CODEC", "auto (default), or stb: 8 bits and no metadata",
               [](Request& r, Text v) {
                 r.images.encoding.codec = static_cast<Codec>(parse_choice(v, codecs));
               }},
              {"--max-pixels", "N", "Refuse larger images (default: 2^30)",
               [](Request& r, Text v) { r.images.encoding.max_pixels = parse_count(v); }},
          }};
}

std::vector<GroupSpec> image_groups() {
  const GroupSpec adjustment{
      "Adjustment (with none: --factor 1.2)",
      {
          {"--factor", "F", "Multiply each colour sample by F",
           [](Request& r, Text v) { adjustment_of(r).factor = parse_real(v); }},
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
           [](Request& r, Text v) { r.output = name_from(v); }},
          {"--out-dir", "DIR", "Write into DIR, keeping paths within named folders",
           [](Request& r, Text v) { r.images.out_dir = name_from(v); }},
          {"--in-place", "", "Replace the inputs",
           [](Request& r, Text) { r.images.in_place = true; }},
      }};
  return {adjustment, output, batch_group(), encoding_group(), launch_group(gpu::Family::brighten),
          log_group()};
}

}  // namespace

std::vector<CommandSpec> command_specs() {
  return {
      {"add",
       "Add two vectors, or a number to one",
       ".npy, raw or text files; - is stdin",
       elementwise_groups("--scalar", "X", "Add X to every element"),
       {"add --n 1000000 --block 256", "add a.npy b.npy -o c.npy", "add a.npy --scalar 1"}},
      {"scale",
       "Multiply a vector by a number",
       "A .npy, raw or text file; - is stdin",
       elementwise_groups("--factor", "K", "Multiply every element by K (required)"),
       {"scale a.npy --factor 2.5 -o b.npy", "scale --n 64Mi --factor 2 --kernel simple"}},
      {"reduce",
       "Take the exact sum or mean of a vector, or find its extremes",
       "A .npy, raw or text file; - is stdin",
       reduce_groups(),
       {"reduce a.npy --op sum,min,argmin", "reduce sales.csv --column amount --skip-nan",
        "reduce --n 2^28 --kernel shuffle"}},
      {"brighten-image",
       "Brighten images",
       "Images and folders of them; - is stdin",
       image_groups(),
       {"brighten-image photo.png -o bright.png --factor 1.2 --block 16x16",
        "brighten-image photos -r --out-dir bright --exposure 0.5",
        "brighten-image photos --in-place --journal photos.journal"}},
      {"devices", "List the GPUs and the CPU, or say why there is no GPU", "", {log_group()}, {}},
  };
}

}  // namespace cudakit::cli
