#include "base/files/temporaries.hpp"

#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <mutex>
#include <set>

#include "base/errors.hpp"

namespace cudakit {
namespace {

struct Temporaries {
  std::shared_mutex alive;  ///< Taken for good by remove_temporaries().
  std::mutex mutex;
  std::set<std::string> paths;
  std::set<pid_t> process_groups;
};

Temporaries& temporaries() {
  static auto& all = *new Temporaries;  // Never destroyed: a signal may come during exit.
  return all;
}

void remove_path(const std::string& path) {
  std::error_code ignored;
  std::filesystem::remove_all(path, ignored);
}

}  // namespace

std::shared_lock<std::shared_mutex> postpone_removal() {
  return std::shared_lock(temporaries().alive);
}

void note_temporary(const std::string& path) {
  const std::scoped_lock lock(temporaries().mutex);
  temporaries().paths.insert(path);
}

void forget_temporary(const std::string& path) {
  const std::scoped_lock lock(temporaries().mutex);
  temporaries().paths.erase(path);
}

void note_process_group(pid_t leader) {
  const std::scoped_lock lock(temporaries().mutex);
  temporaries().process_groups.insert(leader);
}

void end_process_group(pid_t leader) {
  const std::scoped_lock lock(temporaries().mutex);
  if (temporaries().process_groups.erase(leader) > 0) kill(-leader, SIGKILL);
}

void remove_temporaries() {
  temporaries().alive.lock();
  temporaries().mutex.lock();
  for (const pid_t leader : temporaries().process_groups) kill(-leader, SIGKILL);
  for (const std::string& path : temporaries().paths) remove_path(path);
}

std::string temporary_root() {
  const char* folder = std::getenv("TMPDIR");
  return folder != nullptr && *folder != '\0' ? folder : "/tmp";
}

TemporaryFolder::TemporaryFolder() : path_(temporary_root() + "/cudakit-XXXXXX") {
  const auto alive = postpone_removal();
  if (mkdtemp(path_.data()) == nullptr)
    fail_system(temporary_root() + " ($TMPDIR)", "make a folder");
  note_temporary(path_);
}

TemporaryFolder::~TemporaryFolder() {
  remove_path(path_);
  forget_temporary(path_);
}

}  // namespace cudakit
