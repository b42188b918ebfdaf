#include "lab/kernel/isolation.hpp"

#include <fcntl.h>

#include <sstream>

#include "base/errors.hpp"
#include "base/files/child_process.hpp"
#include "base/files/output_file.hpp"
#include "base/text/text.hpp"
#include "lab/report_file.hpp"

namespace cudakit::lab {
namespace {

/// The first character of each line from a child.
enum Message : char { status = 's', launching = 'l', returned = 'r', failure = 'f', result = '=' };

void send(int pipe, Message kind, std::string_view text = "") {
  write_all(pipe, bytes_of(fmt::format("{}{}\n", static_cast<char>(kind), text)), "the parent");
}

/// Sends what `work` returns, or why it failed.
void answer(int pipe, const std::function<std::string()>& work) {
  // A kernel's printf and assert must not land in the table.
  const Descriptor nowhere(open("/dev/null", O_WRONLY));
  dup2(nowhere.get(), STDOUT_FILENO);
  dup2(nowhere.get(), STDERR_FILENO);
  try {
    send(pipe, result, work());
  } catch (const std::exception& error) {
    send(pipe, failure, printable(error.what()));
  }
}

[[noreturn]] void fail_in_child(const std::optional<std::string>& line) {
  throw Error(ErrorKind::gpu, line ? line->substr(1) : "the process that uses the GPU died");
}

std::string to_text(const Launching& launch) {
  return fmt::format("{} {:d} {}", launch.row, launch.is_reference, launch.awkward_size);
}

Launching read_launching(const std::string& text) {
  Launching launch{};
  std::istringstream(text) >> launch.row >> launch.is_reference >> launch.awkward_size;
  return launch;
}

void blame(const Launching& launch, Row& row, RowStatus verdict, std::string why,
           const KernelOptions& options) {
  if (launch.is_reference && launch.awkward_size.empty())
    fail("@reference {}: {}", options.call.reference, why);
  if (launch.awkward_size.empty()) return row.reject(verdict, std::move(why));
  row.lost_at_awkward_size = true;
  if (launch.is_reference) return;
  why = fmt::format("at size {}, {}", launch.awkward_size, why);
  options.strict ? row.reject(verdict, why) : row.warnings.push_back(why);
}

/// False if a row had to be rejected, and the others are still to do.
bool try_in_child(std::vector<Row>& rows, const SweepRequest& request, const Measuring& measuring) {
  ChildProcess child([&](int pipe) {
    answer(pipe, [&] {
      SweepRequest relayed = request;
      relayed.show_status = [&](std::string_view text) { send(pipe, status, text); };
      measuring(rows, relayed, [&](const std::optional<Launching>& launch) {
        launch ? send(pipe, launching, to_text(*launch)) : send(pipe, returned);
      });
      return to_json(SweepReport{.rows = rows});
    });
  });
  const double limit = request.kernel.seconds_for_a_launch();
  for (std::optional<Launching> running;;) {
    const std::optional<std::string> line =
        child.read_line(running ? std::optional(limit) : std::nullopt);
    if (!line || line->starts_with(failure)) {
      if (!running) fail_in_child(line);
      std::string why = line ? line->substr(1) : "the process that ran it died";
      if (child.timed_out())
        why = phrase("the time limit: a launch had not ended after {} s (@timeout)", limit);
      blame(*running, rows.at(running->row),
            child.timed_out() ? RowStatus::invalid : RowStatus::wrong, why, request.kernel);
      return false;
    }
    const std::string text = line->substr(1);
    if (line->starts_with(result)) {
      rows = parse_report(text, "the child's answer").rows;
      return true;
    }
    if (line->starts_with(status)) request.show_status(text);
    if (line->starts_with(launching)) running = read_launching(text);
    if (line->starts_with(returned)) running.reset();
  }
}

auto numbers_of(gpu::Properties& device) {
  return std::tie(device.major, device.minor, device.l2_bytes, device.peak_bandwidth_gbs,
                  device.multiprocessors, device.threads_per_multiprocessor,
                  device.blocks_per_multiprocessor, device.registers_per_block,
                  device.shared_bytes_per_multiprocessor, device.most_shared_bytes_per_block,
                  device.reserved_shared_bytes);
}

}  // namespace

gpu::Properties find_gpu_in_child(int index) {
  ChildProcess child([&](int pipe) {
    answer(pipe, [&] {
      gpu::Properties device = gpu::find_gpu(index);
      std::ostringstream text;
      text.precision(17);
      std::apply([&](auto... number) { ((text << number << ' '), ...); }, numbers_of(device));
      return text.str() + printable(device.name);
    });
  });
  const std::optional<std::string> line = child.read_line();
  if (!line || !line->starts_with(result)) fail_in_child(line);
  gpu::Properties device{.index = index};
  std::istringstream text(line->substr(1));
  std::apply([&](auto&... number) { (text >> ... >> number); }, numbers_of(device));
  std::getline(text >> std::ws, device.name);
  return device;
}

void measure_in_child(std::vector<Row>& rows, const SweepRequest& request,
                      const Measuring& measuring) {
  while (!try_in_child(rows, request, measuring)) {
  }
}

}  // namespace cudakit::lab
