#include "cli/commands/commands.hpp"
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
              {"--fill",
               "HOW",
               "random (default), iota, X or X,Y",
               [](Request& r, Text v) { parse_fill(v, r.generated); },
               {"random", "iota"},
               "--n"},
              {"--seed",
               "S",
               "The random seed (default: 0)",
               [](Request& r, Text v) { r.generated.seed = parse_count(v); },
               {},
               "--n"},

          }};
}

GroupSpec reading_group() {
  return {"Reading",
          {
              {"--dtype", "T",
               "f16, f32, f64, i8 to i64, u8 to u64: of generated (f32),\ntext (f64) and raw input",
               [](Request& r, Text v) { r.vectors.dtype = parse_dtype(v); }, type_names()},
              choice("--format", "FORMAT", "npy, raw or text, whatever the file's name",
                     {"npy", "raw", "text"},
                     [](Request& r, std::size_t k) {
                       r.vectors.format = static_cast<VectorFormat>(k);
                     }),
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
              choice("--header", "yes|no", "Whether the first row names the columns", {"no", "yes"},
                     [](Request& r, std::size_t k) { r.vectors.text.header = k == 1; }),
              choice("--comments", "yes|no", "Whether a line that starts with # is a comment",
                     {"no", "yes"},
                     [](Request& r, std::size_t k) { r.vectors.text.comments = k == 1; }),
          }};
}

GroupSpec streaming_group() {
  return {
      "Streaming",
      {
          {"--chunk", "BYTES", "Of each array at a time (default: 2Mi; on the CPU 512Ki)",
           [](Request& r, Text v) {
             r.options.chunk_bytes = parse_count(v);
             if (r.options.chunk_bytes == 0) expected("more than 0");
           }},
          {"--streams", "N", "Chunks in flight on a GPU (default: up to 8)",
           [](Request& r, Text v) { r.options.streams = parse_between(v, 1, 64); }},
          choice("--host-memory", "KIND", "pinned (default) or pageable buffers for a GPU's copies",
                 {"pinned", "pageable"},
                 [](Request& r, std::size_t k) {
                   r.options.host_memory = static_cast<HostMemory>(k);
                 }),
      }};
}

std::vector<GroupSpec> elementwise_groups(const OptionSpec& number) {
  const GroupSpec result{
      "Result",
      {
          number,
          {"-o,--output", "FILE", "Write .npy, raw (.bin, .raw) or text (default: stdout)",
           [](Request& r, Text v) { r.output = parse_name(v); }},
          choice("--out-format", "FORMAT", "npy, raw or text, whatever the extension",
                 {"npy", "raw", "text"},
                 [](Request& r, std::size_t k) { r.out_format = static_cast<VectorFormat>(k); }),
          choice("--overflow", "HOW", "For integers: error (default), wrap or saturate",
                 {"error", "wrap", "saturate"},
                 [](Request& r, std::size_t k) { r.options.overflow = static_cast<Overflow>(k); }),
      }};
  return {result,
          reading_group(),
          generator_group(),
          launch_group(Family::elementwise),
          streaming_group(),
          log_group()};
}

std::vector<GroupSpec> reduce_groups() {
  const GroupSpec result{
      "Result",
      {
          {"--op", "LIST", "Any of sum,mean,min,max,argmin,argmax (default: sum)",
           [](Request& r, Text v) { r.reductions = parse_reductions(v); }, reduction_names()},
          {"--skip-nan", "", "Pass over NaN and empty cells",
           [](Request& r, Text) { r.vectors.skip_nan = true; }},
      }};
  return {result,
          reading_group(),
          generator_group(),
          launch_group(Family::reduce),
          streaming_group(),
          log_group()};
}

}  // namespace

std::vector<CommandSpec> vector_commands() {
  return {
      {"add",
       run_add,
       "Add two vectors, or a number to one",
       "A B | A --scalar X | --n N  [-o OUT] [OPTIONS]",
       "A and B are .npy, raw (.bin, .raw) or text (CSV, TSV) files; - is stdin.",
       elementwise_groups({"--scalar", "X", "Add X to every element",
                           [](Request& r, Text v) { r.scalar = parse_scalar(v); }}),
       {"add --n 1000000 --block 256", "add a.npy b.npy -o c.npy", "add a.npy --scalar 1"}},
      {"scale",
       run_scale,
       "Multiply a vector by a number",
       "A | --n N  --factor K [-o OUT] [OPTIONS]",
       "A is a .npy, raw (.bin, .raw) or text (CSV, TSV) file; - is stdin.",
       elementwise_groups({"--factor", "K",
                           "Multiply every element by K: 2, 120% or 1/255 (required)",
                           [](Request& r, Text v) { r.scalar = parse_factor(v); }}),
       {"scale a.npy --factor 2.5 -o c.npy", "scale --n 64Mi --factor 2 --kernel simple"}},
      {"reduce",
       run_reduce,
       "Take the exact sum or mean of a vector, or find its extremes",
       "A | --n N  [--op LIST] [OPTIONS]",
       "A is a .npy, raw (.bin, .raw) or text (CSV, TSV) file; - is stdin.",
       reduce_groups(),
       {"reduce a.npy --op sum,min,argmin", "reduce sales.csv --column amount --skip-nan",
        "reduce --n 2^28 --kernel shuffle"}},
  };
}

}  // namespace cudakit::cli
