// The files, folders and child processes that must not outlive the process, whatever signal ends
// it.
#pragma once

#include <sys/types.h>

#include <shared_mutex>
#include <string>

namespace cudakit {

/// Hold this while a temporary is made or renamed, and until it has been noted or forgotten.
[[nodiscard]] std::shared_lock<std::shared_mutex> postpone_removal();
void note_temporary(const std::string& path);
void forget_temporary(const std::string& path);

void note_process_group(pid_t leader);
/// Kills the group, if it was noted.
void end_process_group(pid_t leader);

/// For a process that is about to die: removes them all, and stops any other thread that goes on to
/// make or commit one.
void remove_temporaries();

/// $TMPDIR, or /tmp.
std::string temporary_root();

/// A new folder there, which is removed with its contents.
class TemporaryFolder {
 public:
  TemporaryFolder();
  ~TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;

  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  std::string path_;
};

}  // namespace cudakit
