#include "base/files/folders.hpp"

#include <fcntl.h>

#include <cstdlib>
#include <filesystem>

#include "base/errors.hpp"
#include "base/files/descriptor.hpp"

namespace cudakit {

std::string user_folder(const char* variable, const char* under_home) {
  if (const char* named = std::getenv(variable); named != nullptr && *named != '\0')
    return fmt::format("{}/cudakit", named);
  const char* home = std::getenv("HOME");
  return home != nullptr && *home != '\0' ? fmt::format("{}/{}/cudakit", home, under_home) : "";
}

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
