#include "sweep/launch/watched_run.hpp"

#include <poll.h>

#include <atomic>
#include <csignal>

#include "base/errors.hpp"
#include "base/text/text.hpp"

namespace cudakit::sweep {
namespace {

using agent::decode;
using agent::encode;
using agent::Message;

constexpr std::size_t kept_output = 1 << 16;
/// A script may end before a program that it has started in the background gets to use CUDA.
constexpr double straggler_ms = 2000;

std::string describe_status(int status) {
  if (status > 128 && status < 128 + NSIG)
    return fmt::format("it crashed ({})", strsignal(status - 128));
  return status != 0 ? fmt::format("it exited with status {}", status) : "";
}

std::string with_last_line(const std::string& failure, std::string_view output) {
  constexpr std::size_t most_shown = 200;
  output = output.substr(0, output.find_last_not_of(" \t\r\n") + 1);
  output = output.substr(output.rfind('\n') + 1);
  if (failure.empty() || output.empty()) return failure;
  return fmt::format("{}, after printing: {}", failure,
                     printable(output.substr(output.size() - std::min(output.size(), most_shown))));
}

template <class T>
T answer_in(const std::string& payload) {
  return std::get<0>(decode<T>(payload));
}

}  // namespace

WatchedRun::WatchedRun(Invocation invocation, agent::Plan plan, TimeLimits limits,
                       Listener listener)
    : plan_(std::move(plan)),
      limits_(limits),
      listener_(std::move(listener)),
      listening_(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  static std::atomic<unsigned> runs;
  const std::string name = fmt::format("cudakit-{}-{}-{}", getpid(), ++runs,
                                       std::chrono::steady_clock::now().time_since_epoch().count());
  const sockaddr_un address = agent::address_of(name);
  if (bind(listening_.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
      listen(listening_.get(), SOMAXCONN) != 0)
    fail_system("the program", "make a socket");
  invocation.variables.push_back(fmt::format("{}={}", agent::socket_variable, name));
  child_ = start_program(invocation);
}

void WatchedRun::take_output() {
  std::array<char, 1 << 16> block{};
  const ssize_t count = ::read(child_->output(), block.data(), block.size());
  if (count == 0 || (count < 0 && errno != EINTR)) output_is_open_ = false;
  std::string& output = outcome_.output;
  if (count > 0) output.append(block.data(), static_cast<std::size_t>(count));
  if (output.size() > 2 * kept_output) output.erase(0, output.size() - kept_output);
}

void WatchedRun::accept_process() {
  Descriptor process(accept4(listening_.get(), nullptr, nullptr, SOCK_CLOEXEC));
  if (!process || !agent::is_same_user(process.get(), geteuid())) return;
  agent::send_message(process.get(), Message::plan, encode(plan_));
  processes_.push_back(std::move(process));
  outcome_.has_used_cuda = true;
}

int WatchedRun::wait_for_notice() {
  std::vector<pollfd> waiting{{listening_.get(), POLLIN, 0},
                              {output_is_open_ ? child_->output() : -1, POLLIN, 0}};
  for (const Descriptor& process : processes_) waiting.push_back({process.get(), POLLIN, 0});
  poll(waiting.data(), waiting.size(), output_is_open_ ? 20 : 1);
  if (waiting[0].revents != 0) accept_process();
  if (waiting[1].revents != 0) take_output();
  const auto ready = std::find_if(waiting.begin() + 2, waiting.end(),
                                  [](const pollfd& each) { return each.revents != 0; });
  return ready != waiting.end() ? ready->fd : -1;
}

void WatchedRun::receive(int socket, void* into, std::size_t count, double seconds) {
  const Stopwatch watch;
  for (std::size_t had = 0; had < count;) {
    std::array<pollfd, 2> waiting{
        {{socket, POLLIN, 0}, {output_is_open_ ? child_->output() : -1, POLLIN, 0}}};
    const double left_ms = std::min(1000 * seconds - watch.milliseconds(), 2e9);
    if (left_ms <= 0)
      throw Lost{phrase("the time limit: it had not ended after {} s (@timeout)", seconds), true};
    if (poll(waiting.data(), waiting.size(), static_cast<int>(left_ms) + 1) <= 0) continue;
    if (waiting[1].revents != 0) take_output();
    if (waiting[0].revents == 0) continue;
    const ssize_t more = ::read(socket, static_cast<char*>(into) + had, count - had);
    if (more == 0 || (more < 0 && errno != EINTR)) throw Lost{"the process died"};
    if (more > 0) had += static_cast<std::size_t>(more);
  }
}

WatchedRun::Incoming WatchedRun::receive(int socket, double seconds) {
  agent::Header header{};
  receive(socket, &header, sizeof header, seconds);
  std::string payload(header.bytes, 0);
  receive(socket, payload.data(), payload.size(), chore_seconds);
  return {header.message, std::move(payload)};
}

void WatchedRun::hear(Incoming notice) {
  auto& [message, payload] = notice;
  if (message == Message::trouble) outcome_.trouble = payload;
  if (message == Message::busy || message == Message::new_kernel) {
    // A long pause is the host's work, and no repetition.
    const double pause_ms = std::min(std::exchange(since_notice_, {}).milliseconds(), 1000.0);
    repeating_ms_ = message == Message::busy ? repeating_ms_ + pause_ms : 0;
    outcome_.was_cut_short = repeating_ms_ > 1000 * limits_.repetition;
  }
  if (listener_ && !listener_(message, std::move(payload))) outcome_.was_cut_short = true;
  is_over_ = is_over_ || outcome_.was_cut_short;
}

bool WatchedRun::is_over() {
  const std::optional<int> status = child_->try_wait();
  if (status && processes_.empty()) {
    if (!since_end_) since_end_.emplace();
    // Whatever still holds the output open was started by it.
    outcome_.has_left_children = output_is_open_;
    outcome_.failure = describe_status(*status);
    return !output_is_open_ || since_end_->milliseconds() > straggler_ms;
  }
  since_end_.reset();
  if (since_notice_.milliseconds() < 1000 * limits_.silence) return false;
  outcome_.has_left_children = status.has_value();
  outcome_.failure =
      status ? describe_status(*status)
             : phrase("it launched nothing for {} s, and was stopped (@timeout)", limits_.silence);
  return true;
}

std::optional<agent::HeldKernel> WatchedRun::next() {
  if (held_ >= 0) ask(Message::go_on, "");
  held_ = -1;
  since_notice_ = {};
  repeating_ms_ = 0;
  while (!is_over_) {
    const int process = wait_for_notice();
    try {
      if (process >= 0) {
        Incoming notice = receive(process, chore_seconds);
        if (notice.first == Message::held) {
          held_ = process;
          return answer_in<agent::HeldKernel>(notice.second);
        }
        hear(std::move(notice));
      }
    } catch (const Lost&) {
      processes_.remove_if([&](const Descriptor& each) { return each.get() == process; });
    }
    is_over_ = is_over_ || is_over();
  }
  return std::nullopt;
}

RunOutcome WatchedRun::finish() {
  while (next()) {
  }
  child_.reset();
  outcome_.failure = with_last_line(outcome_.failure, outcome_.output);
  return outcome_;
}

void WatchedRun::undo() {
  ask(Message::undo, "");
  held_ = -1;
}

void WatchedRun::dismiss() {
  processes_.remove_if([&](const Descriptor& each) { return each.get() == held_; });
  held_ = -1;
}

std::string WatchedRun::ask(Message order, const std::string& payload, double seconds) {
  agent::send_message(held_, order, payload);
  while (true) {
    Incoming answer = receive(held_, seconds);
    if (answer.first == Message::done) return std::move(answer.second);
    if (answer.first == Message::trouble) throw Error(ErrorKind::gpu, answer.second);
    if (answer.first == Message::refused) throw Refused{answer.second};
    if (answer.first == Message::lost) throw Lost{answer.second};
    hear(std::move(answer));
  }
}

std::vector<agent::Region> WatchedRun::survey(const std::vector<std::uint64_t>& cuts) {
  return answer_in<std::vector<agent::Region>>(ask(Message::survey, encode(cuts)));
}

agent::Resources WatchedRun::resources(const Launch& launch) {
  return answer_in<agent::Resources>(ask(Message::resources, encode(launch)));
}

Fingerprints WatchedRun::run(const Launch& launch, unsigned in_shared) {
  return answer_in<Fingerprints>(ask(Message::run, encode(launch, in_shared),
                                     launch.shape.block[0] > 0 ? limits_.launch : chore_seconds));
}

double WatchedRun::time(const Launch& launch) {
  const auto between_events = [&](const Launch& timed) {
    return answer_in<double>(ask(Message::time, encode(timed), limits_.launch));
  };
  return event_cost_.taken_from(between_events(launch), [&] { return between_events({}); });
}

void WatchedRun::read(std::size_t region, bool as_found, std::uint64_t offset,
                      std::span<std::uint8_t> into) {
  ask(Message::read, encode(region, as_found, offset, into.size()))
      .copy(reinterpret_cast<char*>(into.data()), into.size());
}

void WatchedRun::blank(std::size_t region, agent::Blank blank) {
  ask(Message::blank, encode(region, blank));
}

std::uint64_t WatchedRun::load(Bytes image, const std::string& symbol) {
  return answer_in<std::uint64_t>(ask(Message::load, encode(std::string(text_of(image)), symbol)));
}

std::uint64_t WatchedRun::variable(std::uint64_t kernel, const std::string& symbol) {
  return answer_in<std::uint64_t>(ask(Message::variable, encode(kernel, symbol)));
}

std::uint64_t WatchedRun::allocate(const agent::Region& region) {
  return answer_in<std::uint64_t>(ask(Message::allocate, encode(region)));
}

void WatchedRun::write(std::uint64_t address, Bytes bytes) {
  ask(Message::write, encode(address, std::string(text_of(bytes))));
}

}  // namespace cudakit::sweep
