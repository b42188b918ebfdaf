// The files and folders that must not outlive the process, whatever signal ends it.
#pragma once

#include <shared_mutex>
#include <string>

namespace cudakit {

/// Hold this while a temporary is made or renamed, and until it has been noted or forgotten.
[[nodiscard]] std::shared_lock<std::shared_mutex> postpone_removal();
void note_temporary(const std::string& path);
void forget_temporary(const std::string& path);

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
