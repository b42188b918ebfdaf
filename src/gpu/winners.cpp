#include "gpu/winners.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include <filesystem>

#include "base/errors.hpp"
#include "base/files/input_file.hpp"
#include "base/files/output_file.hpp"
#include "base/text/text.hpp"
#include "pixel/stage_table.hpp"

namespace cudakit::gpu {
namespace {

constexpr std::string_view magic = "cudakit winners ";
constexpr unsigned version = 1;
constexpr std::size_t longest_file = 1 << 20;

std::string workload_of(const Problem& problem) {
  // Only the traffic matters: a + x, like scale, has one array in and one out.
  if (problem.family == Family::elementwise)
    return operand_count(problem.op) == 2 ? "add" : "scale";
  if (problem.family == Family::stage) return std::string(pixel::stage_table[problem.stage].name);
  std::string command = operation_of(problem.family).command;
  if (problem.keeps == keeping<ExactSum>) return command;
  return command + " " + join(reduction_names(problem.keeps), ",");
}

std::string_view size_class_of(std::uint64_t bytes) {
  if (bytes < 1 << 20) return "small";
  return bytes < 32 << 20 ? "medium" : "large";
}

bool read_line(std::string_view line, Winners& winners) {
  const auto fields = split(line, '\t');
  if (fields.size() != 7) return false;
  const std::uint64_t x = whole_number<unsigned>(fields[5]).value_or(0);
  const std::uint64_t y = whole_number<unsigned>(fields[6]).value_or(0);
  if (x * y == 0 || x * y > largest_block) return false;
  winners[{line.begin(), fields[4].end()}] = {static_cast<unsigned>(x), static_cast<unsigned>(y)};
  return true;
}

WinnersFile parse(std::string_view text) {
  const auto lines = split(text, '\n');
  const auto found = lines[0].starts_with(magic)
                         ? whole_number<unsigned>(lines[0].substr(magic.size()))
                         : std::nullopt;
  if (found && *found > version)
    return {{}, fmt::format("it has version {}, from a later cudakit", *found), true};
  if (found != version) return {{}, "it is not a file of saved winners"};
  WinnersFile file;
  for (std::size_t k = 1; k < lines.size(); ++k) {
    // The last has no line end, so it is empty or cut short.
    const bool sound = k + 1 == lines.size() ? lines[k].empty() : read_line(lines[k], file.winners);
    if (!sound && file.fault.empty()) file.fault = fmt::format("line {} is damaged", k + 1);
  }
  return file;
}

}  // namespace

std::string winner_key(std::string_view gpu_name, const Rung& rung, const Problem& problem) {
  return fmt::format("{}\t{}\t{}\t{}\t{}", printable(gpu_name), workload_of(problem), rung.name,
                     name_of(problem.dtype), size_class_of(problem.array_bytes()));
}

std::optional<Block> find_winner(const Winners& winners, std::string_view gpu_name,
                                 const Rung& rung, Problem problem) {
  for (const AccumulatorSet keeps : {problem.keeps, keeping<ExactSum>}) {
    problem.keeps = keeps;
    const auto found = winners.find(winner_key(gpu_name, rung, problem));
    if (found != winners.end()) return found->second;
  }
  return std::nullopt;
}

WinnersFile load_winners(const std::string& path) {
  if (std::error_code ignored; !std::filesystem::exists(path, ignored)) return {};
  if (!identify_file(path)) return {{}, "it is not a regular file"};
  try {
    const Buffer text(longest_file);
    return parse(text_of(text.span().first(InputFile(path).read(text.span()))));
  } catch (const Error& error) {
    return {{}, error.what()};
  }
}

std::string save_winners(const std::string& path, const Winners& winners) {
  std::error_code error;
  std::filesystem::create_directories(std::filesystem::absolute(path).parent_path(), error);
  if (error) fail_system(path, "make its folder", error.value());
  // The file itself is replaced by a rename, so the lock needs one of its own.
  const Descriptor lock(open((path + ".lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666));
  if (!lock || flock(lock.get(), LOCK_EX) != 0) fail_system(path, "lock");

  WinnersFile file = load_winners(path);
  if (file.is_newer) fail("{}: {}; save with that one, or remove the file", path, file.fault);
  if (!file.fault.empty()) {
    std::filesystem::copy_file(path, path + ".damaged",
                               std::filesystem::copy_options::overwrite_existing, error);
    if (error) fail_system(path, "keep a copy of the damaged file", error.value());
  }
  for (const auto& [key, block] : winners) file.winners[key] = block;
  std::string text = fmt::format("{}{}\n", magic, version);
  for (const auto& [key, block] : file.winners) {
    text += fmt::format("{}\t{}\t{}\n", key, block.x, block.y.value_or(1));
  }
  write_file(path, bytes_of(text));
  return file.fault;
}

}  // namespace cudakit::gpu
