#include "lab/kernel/lone_launch.hpp"

#include <filesystem>
#include <sstream>

#include "base/files/input_file.hpp"
#include "base/files/output_file.hpp"
#include "lab/agent/protocol.hpp"

namespace cudakit::lab {
namespace {

/// Rows that are called alike share their buffers' files.
class LaunchFolder {
 public:
  /// Words, in the order of LoneLaunch. Returns the file's path.
  std::string write(const KernelPlan& plan, const Row& row, int device) {
    const Size size = plan.round_size(row).value_or(row.size);
    const Call call = plan.call_of(row, size);
    const Compiled& code = plan.code_of(row);
    const Sides grid = plan.grid_of(row, size);
    const Sides& block = row.launch.block;
    std::string text = fmt::format(
        "{} {} {} {} {} {} {} {} {} {}\n", device, add(code.cubin.span()), code.symbol, grid[0],
        grid[1], grid[2], block[0], block[1], block[2], plan.dynamic_shared_bytes(row, size));
    std::size_t number = 0;
    for (const Argument& argument : call.arguments) {
      if (!argument.has_buffer()) {
        text += fmt::format("number {}\n", argument.value.bits);
        continue;
      }
      std::string& name = buffers_[fmt::format("{} {}", number, describe_arguments(call))];
      if (name.empty()) name = add(argument.make_values(number).span());
      text += fmt::format("buffer {}\n", name);
      ++number;
    }
    for (const Argument& variable : call.variables)
      text += fmt::format("&{} {}\n", variable.name, add(variable.make_values(0).span()));
    return folder_.path() + "/" + add(bytes_of(text));
  }

 private:
  std::string add(Bytes contents) {
    std::string name = std::to_string(files_++);
    write_file(folder_.path() + "/" + name, contents);
    return name;
  }

  TemporaryFolder folder_;
  std::size_t files_ = 0;
  std::map<std::string, std::string> buffers_;
};

}  // namespace

void sanitize(std::vector<Row>& rows, const FilePlan& plan, const Sanitizer& sanitizer,
              const SweepRequest& request, int device) {
  LaunchFolder folder;
  std::vector<Sanitizer::Job> jobs;
  for (Row& row : rows) {
    if (row.status != RowStatus::ok) continue;
    const std::string path = folder.write(plan.of(row), row, device);
    jobs.push_back({&row,
                    {.arguments = {std::filesystem::read_symlink("/proc/self/exe")},
                     .variables = {fmt::format("{}={}", lone_launch_variable, path)}},
                    plan.of(row).code_of(row).symbol});
  }
  sanitizer.check(jobs, request);
}

void make_lone_launch(const std::string& path) {
  std::istringstream text(std::string(text_of(InputFile(path).read_rest().span())));
  const auto read_named_file = [&] {
    std::string name;
    text >> name;
    return InputFile(std::filesystem::path(path).replace_filename(name)).read_rest();
  };
  LoneLaunch launch;
  text >> launch.device;
  launch.cubin = read_named_file();
  text >> launch.symbol;
  for (Sides* sides : {&launch.grid, &launch.block})
    text >> (*sides)[0] >> (*sides)[1] >> (*sides)[2];
  text >> launch.shared_bytes;
  for (std::string kind; text >> kind;) {
    if (std::uint64_t bits = 0; kind == "number" && text >> bits) {
      launch.parameters.emplace_back(bits);
    } else if (kind == "buffer") {
      launch.parameters.emplace_back(read_named_file());
    } else {
      launch.variables.emplace_back(kind.substr(1), read_named_file());
    }
  }
  launch_once(launch);
  write_all(STDOUT_FILENO, bytes_of(fmt::format("{}\n", agent::launched_once)), "stdout");
}

}  // namespace cudakit::lab
