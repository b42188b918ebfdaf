#include <fmt/format.h>

#include <algorithm>

#include "base/text/text.hpp"
#include "cli/commands/commands.hpp"
#include "cli/spec/groups.hpp"
#include "cli/values.hpp"
#include "ops/commands.hpp"

namespace cudakit::cli {
namespace {

std::vector<std::string> format_names() {
  return {"npy", "raw", "text", "npz", "safetensors"};
}

/// Its uses add up, and it is the reader that knows where one value ends.
OptionSpec repeatable(OptionSpec option) {
  option.repeats = true;
  return option;
}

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
  return {
      "Reading",
      {
          {"--dtype", "T",
           "f16, bf16, f32, f64, i8 to i64, u8 to u64: of generated\n(f32), text (f64) and raw "
           "input",
           [](Request& r, Text v) { r.vectors.dtype = parse_dtype(v); }, type_names()},
          choice(
              "--format", "FORMAT", "npy, raw, text, npz or safetensors, whatever the name",
              format_names(),
              [](Request& r, std::size_t k) { r.vectors.format = static_cast<VectorFormat>(k); }),
          repeatable({"--column", "NAME|K,...", "Columns of a table; K counts from 1",
                      [](Request& r, Text v) { r.vectors.text.columns.push_back(parse_name(v)); }}),
          {"--all-columns", "", "Every column that holds numbers",
           [](Request& r, Text) { r.vectors.text.all_columns = true; }},
          repeatable({"--tensor", "GLOB", "Arrays of a .npz or .safetensors file (default: all)",
                      [](Request& r, Text v) { r.vectors.tensors.push_back(parse_name(v)); }}),
          {"--skip-rows", "K", "Lines to pass over first",
           [](Request& r, Text v) { r.vectors.text.skip_rows = parse_count(v); }},
          {"--skip-last", "N", "Rows to leave out at the end (default: a total)",
           [](Request& r, Text v) { r.vectors.text.skip_last = parse_count(v); }},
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
          {"--memory", "BYTES", "For input that must be kept, before $TMPDIR (default: 128Mi)",
           [](Request& r, Text v) {
             r.options.memory = parse_count(v);
             if (r.options.memory == 0) expected("more than 0");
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

CommandSpec vector_command(const Operation& operation, int (*run)(Request&, Logger&),
                           std::string usage, std::vector<OptionSpec> result,
                           std::vector<std::string> examples) {
  return {operation.command,
          run,
          std::string(operation.summary),
          std::move(usage) + " [OPTIONS]",
          "An input is .npy, .npz, .safetensors, raw (.bin) or text (CSV), also as .gz or .zst; - "
          "is stdin.",
          {{"Result", std::move(result)},
           reading_group(),
           generator_group(),
           launch_group(operation.family),
           streaming_group(),
           log_group()},
          std::move(examples)};
}

OptionSpec output_option(std::string help) {
  return {"-o,--output", "FILE", std::move(help),
          [](Request& r, Text v) { r.output = parse_name(v); }};
}

std::vector<OptionSpec> weighted_sum_options() {
  return {{"--weights", "LIST", "A factor for each input: 1,-1 or 70%,30%",
           [](Request& r, Text v) {
             for (const std::string_view weight : split(v, ','))
               r.weighted.weights.push_back(parse_factor(weight));
           }},
          {"--mean", "", "Divide by the number of inputs, or by the weights' sum",
           [](Request& r, Text) { r.weighted.mean = true; }},
          {"--broadcast", "", "Combine shapes as NumPy does",
           [](Request& r, Text) { r.weighted.broadcast = true; }}};
}

CommandSpec elementwise_command(std::span<const Operation> forms) {
  const std::string name = forms[0].command;
  std::vector<OptionSpec> result{
      output_option("Write it in the format of that name (default: stdout)"),
      choice("--out-format", "FORMAT", "As --format, whatever the extension", format_names(),
             [](Request& r, std::size_t k) { r.out_format = static_cast<VectorFormat>(k); }),
      {"--out-dtype", "T", "The result's type, to which it is rounded once",
       [](Request& r, Text v) { r.out_dtype = parse_dtype(v); }, type_names()},
      choice("--overflow", "HOW",
             "Where a result does not fit its type: error (default),\nwrap or saturate",
             {"error", "wrap", "saturate"},
             [](Request& r, std::size_t k) { r.options.overflow = static_cast<Overflow>(k); }),
      choice("--integers", "HOW", "For integer tensors: keep the first input's, or compute",
             {"keep", "compute"},
             [](Request& r, std::size_t k) { r.vectors.integers = static_cast<Integers>(k); }),
  };
  std::string usage = "A B | --n N ";
  std::vector examples{name + " --n 1000000 --block 256", name + " a.npy b.npy -o c.npy"};
  if (const ScalarOperand& scalar = forms.back().scalar; !scalar.name.empty()) {
    const bool required = forms.size() == 1;
    const auto parse = scalar.name == "factor" ? parse_factor : parse_scalar;
    const OptionSpec number{fmt::format("--{}", scalar.name), std::string(scalar.symbol),
                            std::string(scalar.help) + (required ? " (required)" : ""),
                            [parse](Request& r, Text v) { r.scalar = parse(v); }};
    result.insert(result.begin(), number);
    usage = required ? "A | --n N  " + number.synopsis()
                     : "A B... | A " + number.synopsis() + " | --n N ";
    if (required) examples = {name + " --n 64Mi " + number.names + " 2 --kernel simple"};
    examples.push_back(name + " a.npy " + number.names + " 2.5 -o c.npy");
  }
  if (forms[0].op == ElementOp::add) {
    std::ranges::copy(weighted_sum_options(), std::back_inserter(result));
    examples = {"add a.safetensors b.safetensors --mean -o soup.safetensors"};
  }
  return vector_command(forms[0], run_elementwise, usage + " [-o OUT]", result, examples);
}

CommandSpec reduce_command(const Operation& operation) {
  std::vector<std::string> ops = reduction_names();
  ops.insert(ops.end(), {"p50", "p90", "p99", "summary"});
  std::vector<OptionSpec> result{
      {"--op", "LIST",
       "Any of sum (default), mean, min, max, argmin, argmax, count, nans,\ninfs, var, std, norm, "
       "median, a percentile such as p99.9, summary",
       [](Request& r, Text v) {
         r.statistics.wanted = parse_reductions(v);
         r.labelled = std::ranges::count(split(v, ','), "summary") > 0;
       },
       ops},
      {"--ddof", "K", "var and std divide by the count less K (default: 0)",
       [](Request& r, Text v) { r.statistics.ddof = parse_count(v); }},
      {"--skip-nan", "", "Pass over NaN and empty cells",
       [](Request& r, Text) { r.vectors.skip_nan = true; }},
      {"--require-finite", "", "Exit 4 if there is a NaN or an infinity",
       [](Request& r, Text) { r.statistics.require_finite = true; }},
      {"--plot", "FILE", "Draw the histogram and the quantiles, as SVG",
       [](Request& r, Text v) { r.plot = parse_name(v); }},
      {"--axis", "LIST", "Reduce along these axes, as NumPy does",
       [](Request& r, Text v) { r.statistics.axes = parse_axes(v); }}};
  result.push_back(output_option("With --axis: write a .npy, or for several ops a .npz"));
  result.back().needs = "--axis";
  return vector_command(operation, run_reduce, "A | --n N  [--op LIST]", result,
                        {"reduce log.csv.gz --column ms,bytes --op mean,std,p99"});
}

}  // namespace

std::vector<CommandSpec> vector_commands() {
  std::vector<CommandSpec> commands;
  for (const std::string& name : operation_names()) {
    const auto forms = forms_of(name);
    if (forms[0].family == Family::elementwise) commands.push_back(elementwise_command(forms));
    if (forms[0].family == Family::reduce) commands.push_back(reduce_command(forms[0]));
  }
  return commands;
}

}  // namespace cudakit::cli
