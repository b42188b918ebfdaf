#include "base/files/folders.hpp"

#include <fcntl.h>

#include <filesystem>

#include "base/errors.hpp"
#include "base/files/descriptor.hpp"

namespace cudakit {

void make_folder(const std::string& folder) {
  std::error_code error;
  if (!folder.empty() && !std::filesystem::is_directory(folder, error))
    std::filesystem::create_directories(folder, error);
  if (error) fail_system(folder, "make the folder", error.value());
}

void sync_folder_of(const std::string& path) {
  const Descriptor folder(open((folder_of(path) + ".").c_str(), O_RDONLY | O_CLOEXEC));
  if (folder) fsync(folder.get());
}

}  // namespace cudakit
