#include <array>

#include "cli/spec/groups.hpp"
#include "cli/values.hpp"

namespace cudakit::cli {
namespace {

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
               [](Request& r, Text v) { r.vectors.text.column = parse_name(v); }},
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
                 if (r.options.chunk_bytes == 0) expected("more than 0");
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
           [](Request& r, Text v) { r.output = parse_name(v); }},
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

}  // namespace

std::vector<CommandSpec> vector_commands() {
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
  };
}

}  // namespace cudakit::cli
