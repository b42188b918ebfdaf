#include <set>

#include "base/text/text.hpp"
#include "cli/commands/commands.hpp"
#include "cli/spec/groups.hpp"
#include "cli/sweep_values.hpp"
#include "cli/values.hpp"
#include "ops/commands.hpp"

namespace cudakit::cli {
namespace {

void set_sizes(Request& request, std::vector<lab::Size> sizes) {
  std::vector<lab::Size>& earlier = request.sweep.sizes;
  if (!earlier.empty() && (earlier[0].width == 0) != (sizes[0].width == 0))
    expected("--n or --size, not both");
  earlier = std::move(sizes);
}

double parse_seconds(Text text) {
  const double seconds = parse_amount(text);
  if (seconds == 0) expected("more than 0 seconds");
  return seconds;
}

std::vector<std::string> every_rung_and_all() {
  std::set<std::string> names{"all"};
  for (const Operation& operation : operations) {
    for (const gpu::Rung& rung : gpu::ladder(operation.family)) names.emplace(rung.name);
  }
  return {names.begin(), names.end()};
}

GroupSpec axes_group() {
  return {
      "What to try",
      {
          {"--blocks", "LIST",
           "64,128 or 32..1024 (doubling; the default) or\n32..1024:32 or 16x16,32x8 or "
           "8..64x4..32",
           [](Request& r, Text v) { r.sweep.blocks = parse_blocks(v); }},
          {"--kernels", "LIST|all", "Rungs of the ladder (default: the last)",
           [](Request& r, Text v) { r.sweep.kernels = parse_names(v); }, every_rung_and_all()},
          {"--n", "LIST", "Lengths (default: several times the L2 cache)",
           [](Request& r, Text v) { set_sizes(r, parse_lengths(v)); }},
          {"--size", "LIST", "WxH, for images and 2-D kernels",
           [](Request& r, Text v) { set_sizes(r, parse_image_sizes(v)); }},
          {"--dtype", "T", "The element type (default: f32; for images u8)",
           [](Request& r, Text v) { r.sweep.dtype = parse_dtype(v); }, type_names()},
          {"--op", "LIST", "For reduce: what to compute (default: sum)",
           [](Request& r, Text v) { r.sweep.reductions = parse_reductions(v); }, reduction_names()},
          {"--grid", "N", "Blocks in every row's grid",
           [](Request& r, Text v) { r.options.grid = parse_count(v); }},
      }};
}

GroupSpec kernel_group() {
  return {
      "For KERNEL.cu",
      {
          {"--entry", "NAME", "Which kernel, if the file has several",
           [](Request& r, Text v) { r.sweep.kernel.entry = parse_name(v); }},
          {.names = "--arg",
           .value = "NAME=VALUE",
           .help = "A parameter, by name or position from 1; for a\npointer, its length or null",
           .apply = [](Request& r,
                       Text v) { r.sweep.kernel.arguments.push_back(parse_setting(v)); },
           .repeats = true},
          {.names = "-D,--define",
           .value = "NAME=V1,V2",
           .help = "Try each value of a macro or template parameter",
           .apply = [](Request& r, Text v) { r.sweep.kernel.defines.push_back(parse_axis(v)); },
           .repeats = true},
          {"--block-macro", "NAME", "Set to the block size, as BLOCK_SIZE is",
           [](Request& r, Text v) { r.sweep.kernel.block_macro = parse_identifier(v); }},
          {"--shared-per-thread", "BYTES",
           "Dynamic shared memory (default: one element, if\nthe kernel declares any)",
           [](Request& r, Text v) {
             r.sweep.kernel.shared_per_thread = parse_between(v, 0, 1 << 20);
           }},
          {"--tolerance", "X",
           "How far floats may differ between blocks\n(default: 1e-3; f64 1e-9; f16 1e-2)",
           [](Request& r, Text v) { r.sweep.kernel.tolerance = parse_amount(v); }},
          {"--timeout", "SECONDS", "For one launch (default: 5)",
           [](Request& r, Text v) { r.sweep.kernel.timeout_seconds = parse_seconds(v); }},
      }};
}

}  // namespace

CommandSpec sweep_command() {
  const GroupSpec results{"Results",
                          {
                              {"--csv", "FILE", "Write the rows as CSV",
                               [](Request& r, Text v) { r.csv = parse_name(v); }},
                              {"--plot", "FILE", "Draw them as an SVG",
                               [](Request& r, Text v) { r.plot = parse_name(v); }},
                              {"--save", "", "Keep the winner for --block auto",
                               [](Request& r, Text) { r.sweep.save = true; }},
                          }};
  const GroupSpec running{"Running",
                          {
                              device_option(),
                              threads_option(),
                              {"--max-time", "SECONDS", "Of sampling, for each size (default: 2)",
                               [](Request& r, Text v) { r.sweep.max_seconds = parse_seconds(v); }},
                              {"--verify", "", "Check each row before it is timed (the default)",
                               [](Request& r, Text) { r.options.verify = true; }},
                              {"--no-verify", "", "Do not compare results",
                               [](Request& r, Text) { r.options.verify = false; }},
                              {"--dry-run", "", "List the launches; needs no GPU",
                               [](Request& r, Text) { r.options.dry_run = true; }},
                          }};
  return {"sweep",
          run_sweep,
          "Find the best block size, for a built-in kernel or your own",
          join(operation_names(), " | ") + " | KERNEL.cu  [OPTIONS]",
          "KERNEL.cu is any CUDA file; it needs no harness.",
          {axes_group(), results, kernel_group(), running, log_group()},
          {"sweep add", "sweep reduce --kernels all --plot reduce.svg",
           "sweep brighten-image --blocks 16x16,32x8,32x32", "sweep saxpy.cu --arg a=2"},
          operation_names()};
}

CommandSpec compare_command() {
  const GroupSpec judging{
      "Judging",
      {
          {"--threshold", "PERCENT", "The least change that counts (default: 2)",
           [](Request& r, Text v) { r.threshold = parse_amount(v) / 100; }},
      }};
  return {"compare",
          run_compare,
          "Compare two sweeps, and exit 4 on a regression",
          "OLD.json NEW.json [OPTIONS]",
          "Each is the output of 'cudakit sweep --json'.",
          {judging, log_group()},
          {"compare old.json new.json"}};
}

}  // namespace cudakit::cli
