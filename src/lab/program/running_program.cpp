#include "lab/program/running_program.hpp"

#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <csignal>
#include <cstring>

#include "base/errors.hpp"
#include "base/text/text.hpp"
#include "base/threads/stopwatch.hpp"

namespace cudakit::lab {
namespace {

using agent::Order;

constexpr std::size_t kept_output = 4096;
constexpr std::size_t longest_message = 1 << 30;
/// For the agent's own work, which grows with the program's memory.
constexpr double chore_seconds = 120;

agent::Request request_for(Order order, const Geometry& geometry = {}) {
  agent::Request request{order, {{}, {}, geometry.shared_bytes, geometry.told_in}, 0, 0, 0};
  std::ranges::copy(geometry.grid, request.geometry.grid);
  std::ranges::copy(geometry.block, request.geometry.block);
  return request;
}

std::string describe_status(int status) {
  if (status > 128 && status < 128 + NSIG)
    return fmt::format("it crashed ({})", strsignal(status - 128));
  return status != 0 ? fmt::format("it exited with status {}", status) : "";
}

}  // namespace

RunningProgram::RunningProgram(Invocation invocation, const TimeLimits& limits) : limits_(limits) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    fail_system("the program", "make a socket");
  socket_ = Descriptor(ends[0]);
  const Descriptor its_end(ends[1]);
  invocation.kept_descriptor = its_end.get();
  invocation.variables.push_back(fmt::format("{}={}", agent::socket_variable, its_end.get()));
  child_ = start_program(invocation);
}

/// False if there was none.
bool RunningProgram::take_output() {
  std::array<char, 1 << 16> block{};
  const ssize_t count = ::read(child_->output(), block.data(), block.size());
  if (count == 0 || (count < 0 && errno != EINTR)) output_is_open_ = false;
  if (count > 0) output_.append(block.data(), static_cast<std::size_t>(count));
  output_.erase(0, output_.size() - std::min(output_.size(), kept_output));
  return count > 0;
}

RunningProgram::Received RunningProgram::receive(void* into, std::size_t count, double seconds) {
  const Stopwatch watch;
  for (std::size_t had = 0; had < count;) {
    std::array<pollfd, 2> waiting{
        {{socket_.get(), POLLIN, 0}, {output_is_open_ ? child_->output() : -1, POLLIN, 0}}};
    const double left_ms = std::min(1000 * seconds - watch.milliseconds(), 2e9);
    if (left_ms <= 0) return Received::too_late;
    if (poll(waiting.data(), waiting.size(), static_cast<int>(left_ms) + 1) <= 0) continue;
    if (waiting[1].revents != 0) take_output();
    if (waiting[0].revents == 0) continue;
    const ssize_t more = ::read(socket_.get(), static_cast<char*>(into) + had, count - had);
    if (more == 0 || (more < 0 && errno != EINTR)) return Received::closed;
    if (more > 0) had += static_cast<std::size_t>(more);
  }
  return Received::all;
}

/// The socket has closed, as it does when the program ends.
void RunningProgram::end() {
  const Stopwatch watch;
  std::optional<int> status;
  for (pollfd waiting{child_->output(), POLLIN, 0};
       watch.milliseconds() < 1000 * limits_.silence;) {
    if (!status) status = child_->try_wait();
    waiting.fd = output_is_open_ ? child_->output() : -1;
    const bool has_more = poll(&waiting, 1, status ? 0 : 2) > 0 && take_output();
    if (status && !has_more) break;
  }
  has_ended_badly_ = status.value_or(0) != 0;
  failure_ = status ? describe_status(*status)
                    : phrase("it did not end within {} s (@timeout)", limits_.silence);
}

std::optional<Sighting> RunningProgram::next() {
  if (std::exchange(is_held_, false)) ask(request_for(Order::go_on), chore_seconds);
  double repeating_ms = 0;
  for (agent::Notice notice{};;) {
    const Stopwatch watch;
    Received received = receive(&notice, sizeof notice, limits_.silence);
    std::string symbol(
        received == Received::all ? std::min(notice.symbol_bytes, std::uint64_t{1} << 20) : 0, ' ');
    if (received == Received::all) received = receive(symbol.data(), symbol.size(), chore_seconds);
    if (received == Received::closed) end();
    if (received == Received::too_late)
      failure_ =
          phrase("it launched nothing for {} s, and was stopped (@timeout)", limits_.silence);
    if (received != Received::all) return std::nullopt;

    if (notice.news == agent::News::held) {
      is_held_ = true;
      const auto& [grid, block, shared_bytes, told_in] = notice.geometry;
      return Sighting{
          symbol, {std::to_array(grid), std::to_array(block), shared_bytes}, notice.return_address};
    }
    if (notice.news == agent::News::in_graph) in_graphs_.push_back(symbol);
    // A long pause is the host's work, and no repetition.
    repeating_ms += std::min(watch.milliseconds(), 1000.0);
    was_cut_short_ = repeating_ms > 1000 * limits_.repetition;
    if (was_cut_short_) return std::nullopt;
  }
}

std::string RunningProgram::failure() const {
  std::vector<std::string_view> lines = split(output_, '\n');
  std::erase_if(lines, [](std::string_view line) {
    return line.find_first_not_of(" \t\r") == std::string_view::npos;
  });
  if (failure_.empty() || lines.empty()) return failure_;
  constexpr std::size_t most_shown = 200;
  const std::string_view last = lines.back();
  return fmt::format("{}, after printing: {}", failure_,
                     printable(last.substr(last.size() - std::min(last.size(), most_shown))));
}

std::string RunningProgram::ask(const agent::Request& request, double seconds) {
  send(socket_.get(), &request, sizeof request, MSG_NOSIGNAL);
  agent::Reply reply{};
  Received received = receive(&reply, sizeof reply, seconds);
  std::string answer(
      received == Received::all ? std::min<std::size_t>(reply.bytes, longest_message) : 0, ' ');
  if (received == Received::all) received = receive(answer.data(), answer.size(), chore_seconds);
  if (received == Received::closed) throw Lost{"the process died"};
  if (received == Received::too_late)
    throw Lost{phrase("the time limit: it had not ended after {} s (@timeout)", seconds), true};
  if (reply.status == agent::Status::refused) throw Refused{answer};
  if (reply.status != agent::Status::done) throw Lost{answer};
  return answer;
}

template <class T>
std::vector<T> RunningProgram::ask_for(const agent::Request& request, double seconds) {
  const std::string answer = ask(request, seconds);
  std::vector<T> values(answer.size() / sizeof(T));
  answer.copy(reinterpret_cast<char*>(values.data()), values.size() * sizeof(T));
  return values;
}

std::vector<agent::Region> RunningProgram::survey() {
  return ask_for<agent::Region>(request_for(Order::survey), chore_seconds);
}

std::uint64_t RunningProgram::argument(std::size_t index, std::size_t bytes) {
  std::uint64_t bits = 0;
  ask({Order::argument, {}, index, 0, bytes}, chore_seconds)
      .copy(reinterpret_cast<char*>(&bits), sizeof bits);
  return bits;
}

agent::Resources RunningProgram::resources(const Geometry& geometry) {
  return ask_for<agent::Resources>(request_for(Order::resources, geometry), chore_seconds).at(0);
}

Fingerprints RunningProgram::run(const Geometry& geometry, unsigned in_shared) {
  agent::Request request = request_for(Order::run, geometry);
  request.count = in_shared;
  return ask_for<agent::Fingerprint>(request,
                                     geometry == Geometry{} ? chore_seconds : limits_.launch);
}

double RunningProgram::time(const Geometry& geometry) {
  const auto between_events = [&](const Geometry& launch) {
    return ask_for<double>(request_for(Order::time, launch), limits_.launch).at(0);
  };
  return event_cost_.taken_from(between_events(geometry), [&] { return between_events({}); });
}

void RunningProgram::read(std::size_t region, bool as_found, std::uint64_t offset,
                          std::span<std::uint8_t> into) {
  ask({as_found ? Order::read_copy : Order::read, {}, region, offset, into.size()}, chore_seconds)
      .copy(reinterpret_cast<char*>(into.data()), into.size());
}

void RunningProgram::blank(std::size_t region, std::optional<std::uint8_t> byte) {
  ask({Order::blank, {}, region, byte.value_or(0), byte ? 1U : 0U}, chore_seconds);
}

}  // namespace cudakit::lab
