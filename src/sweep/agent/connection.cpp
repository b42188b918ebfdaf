// The agent's end of the socket.
#include <pthread.h>
#include <unistd.h>

#include <cstdlib>
#include <mutex>

#include "sweep/agent/agent.hpp"

namespace cudakit::sweep::agent {
namespace {

int connection = -1;
bool has_forked = false;
std::mutex sending;

void receive_all(void* into, std::size_t count) {
  for (std::size_t had = 0; had < count;) {
    const ssize_t more = recv(connection, static_cast<char*>(into) + had, count - had, 0);
    // compute-sanitizer sums up only for a process that exits in the usual way.
    if (more == 0 && std::getenv(host_variable) != nullptr) std::exit(0);
    if (more == 0 || (more < 0 && errno != EINTR)) _exit(1);
    if (more > 0) had += static_cast<std::size_t>(more);
  }
}

}  // namespace

bool connect_to_cudakit(Plan& plan) {
  const char* name = std::getenv(socket_variable);
  if (name == nullptr || connection >= 0) return false;
  const sockaddr_un address = address_of(name);
  connection = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  if (connect(connection, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
      !is_same_user(connection, geteuid()))
    return false;
  pthread_atfork(nullptr, nullptr, [] {
    if (!std::exchange(has_forked, true)) close(connection);
  });
  std::tie(plan) = decode<Plan>(receive().second);
  return true;
}

void tell(Message message, std::string_view payload) {
  const std::scoped_lock lock(sending);
  if (!send_message(connection, message, payload)) _exit(1);
}

std::pair<Message, std::string> receive() {
  Header header{};
  receive_all(&header, sizeof header);
  std::string payload(header.bytes, 0);
  receive_all(payload.data(), payload.size());
  return {header.message, std::move(payload)};
}

bool is_forked() {
  return has_forked;
}

}  // namespace cudakit::sweep::agent
