#include <set>

#include "base/text/text.hpp"
#include "cli/commands/commands.hpp"
#include "cli/spec/groups.hpp"
#include "cli/sweep_values.hpp"
#include "cli/values.hpp"
#include "ops/commands.hpp"

namespace cudakit::cli {
namespace {

void set_sizes(Request& request, std::vector<sweep::Size> sizes) {
  std::vector<sweep::Size>& earlier = request.sweep.sizes;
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
           "64,128 or 32..1024 (doubling; the default) or\n32..1024:32 or 32x8,8x8x4 or "
           "8..64x4..32",
           [](Request& r, Text v) { r.sweep.blocks = parse_blocks(v); }},
          {"--kernels", "LIST|all", "Kernels to compare (default: the fastest)",
           [](Request& r, Text v) { r.sweep.kernels = parse_names(v); }, every_rung_and_all()},
          {"--n", "LIST", "Lengths (default: several times the L2 cache)",
           [](Request& r, Text v) { set_sizes(r, parse_lengths(v)); }},
          {"--size", "LIST", "WxH, for images and 2-D kernels; or WxHxD",
           [](Request& r, Text v) { set_sizes(r, parse_image_sizes(v)); }},
          {"--dtype", "T", "The element type (default: f32; for images u8)",
           [](Request& r, Text v) { r.sweep.dtype = parse_dtype(v); }, type_names()},
          {"--op", "LIST", "For reduce: what to compute (default: sum)",
           [](Request& r, Text v) { r.sweep.reductions = parse_reductions(v); }, reduction_names()},
          {"--grid", "E[,E[,E]]", "Blocks in the grid; for a file, as in ceil(n/bx)",
           [](Request& r, Text v) { parse_grid(v, r.sweep.kernel.call, r.options); }},
      }};
}

OptionSpec setting_option(const char* names, const char* value, const char* help,
                          std::vector<sweep::Setting> sweep::CallOptions::* list) {
  return {.names = names,
          .value = value,
          .help = help,
          .apply = [list](Request& r,
                          Text v) { (r.sweep.kernel.call.*list).push_back(parse_setting(v)); },
          .repeats = true};
}

std::optional<std::uint64_t> parse_launch(Text text) {
  if (text == "heaviest") return std::nullopt;
  const std::uint64_t number = text == "first" ? 1 : whole_number<std::uint64_t>(text).value_or(0);
  if (number == 0) expected("heaviest, first, or a number from 1");
  return number;
}

GroupSpec program_group() {
  return {"For a whole program",
          {
              {"--run", "", "Build KERNEL.cu, and run its main",
               [](Request& r, Text) { r.sweep.kernel.run = true; }},
              {"--build", "COMMAND",
               "Run before -- COMMAND, for each value of -D;\n{NAME} stands for it, also in the "
               "arguments",
               [](Request& r, Text v) { r.sweep.kernel.build = parse_name(v); }},
              {"--launch",
               "WHICH",
               "Of a kernel's: heaviest (default), first or N",
               [](Request& r, Text v) { r.sweep.kernel.launch = parse_launch(v); },
               {"heaviest", "first"}},
              {"--patch", "FILE", "With --run: write the advice as a tested diff",
               [](Request& r, Text v) { r.sweep.kernel.patch_path = parse_name(v); }},
          }};
}

GroupSpec file_group() {
  return {"For your kernels",
          {
              {"--entry", "LIST|all", "Which (default: those over 1% of a program's time)",
               [](Request& r, Text v) { r.sweep.kernel.entries = parse_names(v); }},
              {.names = "-D,--define",
               .value = "NAME=V1,V2",
               .help = "Try each value of a macro or template parameter",
               .apply = [](Request& r, Text v) { r.sweep.kernel.defines.push_back(parse_axis(v)); },
               .repeats = true},
              {"--block-macro", "NAME", "Set to the block's size; or x=NAME,y=NAME",
               [](Request& r, Text v) { parse_block_macros(v, r.sweep.kernel); }},
              {"--where", "E", "Only the rows for which it holds, as in bx>=by",
               [](Request& r, Text v) { r.sweep.kernel.where = parse_name(v); }},
              {"--flops", "E", "The work of one launch, for GFLOP/s",
               [](Request& r, Text v) { r.sweep.kernel.flops = parse_name(v); }},
              {.names = "-I,--include",
               .value = "DIR",
               .help = "A folder of headers",
               .apply = [](Request& r,
                           Text v) { r.sweep.kernel.include_folders.push_back(parse_name(v)); },
               .repeats = true},
              {.names = "--nvcc-flag",
               .value = "FLAG",
               .help = "For the compiler",
               .apply =
                   [](Request& r, Text v) {
                     if (v.empty()) expected("a flag, such as -O3");
                     r.sweep.kernel.nvcc_flags.push_back(v);
                   },
               .repeats = true},
              {"--tolerance", "X", "How far floats may differ (default for f32: 1e-3)",
               [](Request& r, Text v) { r.sweep.kernel.tolerance = parse_amount(v); }},
              {"--strict", "", "What would be a warning makes a row wrong",
               [](Request& r, Text) { r.sweep.kernel.strict = true; }},
              {"--sanitize", "", "Run each row under memcheck and racecheck",
               [](Request& r, Text) { r.sweep.kernel.sanitize = true; }},
              {"--timeout", "SECONDS", "For a launch (default: 5), or between two (120)",
               [](Request& r, Text v) { r.sweep.kernel.timeout_seconds = parse_seconds(v); }},
          }};
}

GroupSpec call_group() {
  using sweep::CallOptions;
  return {
      "For KERNEL.cu without --run",
      {
          setting_option(
              "--arg", "NAME=E",
              "A parameter, by name or position from 1; for a\npointer, its length or null",
              &CallOptions::arguments),
          setting_option("--input", "NAME=WHAT", "A buffer's or __constant__'s F.npy, LO..HI or X",
                         &CallOptions::inputs),
          setting_option("--expect", "NAME=F.npy", "What that buffer must hold afterwards",
                         &CallOptions::expectations),
          {"--reference", "KERNEL", "The kernel whose result is right",
           [](Request& r, Text v) { r.sweep.kernel.call.reference = parse_name(v); }},
          {"--shared", "E", "Dynamic shared bytes",
           [](Request& r, Text v) { r.sweep.kernel.call.shared = parse_name(v); }},
          {"--shared-per-thread", "BYTES", "The same (default: one element, if it has any)",
           [](Request& r, Text v) {
             r.sweep.kernel.call.shared_per_thread = parse_between(v, 0, 1 << 20);
           }},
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
  return {
      "sweep",
      run_sweep,
      "Find the best block size, for a built-in kernel or your own",
      "[OPTIONS] OPERATION | KERNEL.cu... | -- COMMAND [ARG...]",
      "The operations: " + join(operation_names(), ", ") +
          ".\n  COMMAND needs no source, and is run several times. KERNEL.cu needs no main;\n  "
          "with --run, its own main is used, and its arguments go after --.",
      {axes_group(), results, program_group(), file_group(), call_group(), running, log_group()},
      {"sweep add", "sweep -- ./app 4096", "sweep matmul.cu --run --patch blocks.diff",
       "sweep reduce --kernels all --plot reduce.svg",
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
