#include "lab/kernel/isolation.hpp"

#include <fcntl.h>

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

/// False if a row had to be rejected, and the others are still to do.
bool try_in_child(std::vector<Row>& rows, const SweepRequest& request, const Measuring& measuring) {
  ChildProcess child([&](int pipe) {
    answer(pipe, [&] {
      SweepRequest relayed = request;
      relayed.show_status = [&](std::string_view text) { send(pipe, status, text); };
      measuring(rows, relayed, [&](std::optional<std::size_t> row) {
        row ? send(pipe, launching, std::to_string(*row)) : send(pipe, returned);
      });
      return to_json(SweepReport{.rows = rows});
    });
  });
  const double limit = request.kernel.timeout_seconds;
  for (Row* running = nullptr;;) {
    const std::optional<std::string> line =
        child.read_line(running != nullptr ? std::optional(limit) : std::nullopt);
    if (!line || line->starts_with(failure)) {
      if (running == nullptr) fail_in_child(line);
      if (child.timed_out()) {
        running->reject(
            RowStatus::invalid,
            phrase("the time limit: a launch had not ended after {} s (@timeout)", limit));
      } else {
        running->reject(RowStatus::wrong, line ? line->substr(1) : "the process that ran it died");
      }
      return false;
    }
    const std::string text = line->substr(1);
    if (line->starts_with(result)) {
      rows = parse_report(text, "the child's answer").rows;
      return true;
    }
    if (line->starts_with(status)) request.show_status(text);
    if (line->starts_with(launching)) running = &rows.at(std::stoul(text));
    if (line->starts_with(returned)) running = nullptr;
  }
}

}  // namespace

gpu::Properties find_gpu_in_child(int index) {
  ChildProcess child([&](int pipe) {
    answer(pipe, [&] {
      const gpu::Properties device = gpu::find_gpu(index);
      return fmt::format("{}\t{}\t{}\t{}\t{}", device.major, device.minor, device.l2_bytes,
                         device.peak_bandwidth_gbs, printable(device.name));
    });
  });
  const std::optional<std::string> line = child.read_line();
  if (!line || !line->starts_with(result)) fail_in_child(line);
  std::vector<std::string> fields;
  for (const std::string_view field : split(std::string_view(*line).substr(1), '\t'))
    fields.emplace_back(field);
  return {.index = index,
          .name = fields.at(4),
          .major = std::stoi(fields[0]),
          .minor = std::stoi(fields[1]),
          .l2_bytes = std::stoull(fields[2]),
          .peak_bandwidth_gbs = std::stod(fields[3])};
}

void measure_in_child(std::vector<Row>& rows, const SweepRequest& request,
                      const Measuring& measuring) {
  while (!try_in_child(rows, request, measuring)) {
  }
}

}  // namespace cudakit::lab
