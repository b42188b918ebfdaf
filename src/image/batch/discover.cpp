#include "image/batch/discover.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <filesystem>
#include <set>
#include <tuple>

#include "base/files/input_file.hpp"
#include "base/files/output_file.hpp"
#include "base/text/phrase.hpp"
#include "cudakit/error.hpp"
#include "image/format.hpp"

namespace cudakit::batch {
namespace {

namespace fs = std::filesystem;

std::optional<FileIdentity> identify_folder(const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0 || !S_ISDIR(status.st_mode)) return std::nullopt;
  return FileIdentity{status.st_dev, status.st_ino};
}

/// On a memory card or in a zip file, macOS keeps the attributes of NAME in an AppleDouble ._NAME.
bool is_sidecar(const std::string& path) try {
  using namespace std::string_view_literals;
  return path.substr(path.rfind('/') + 1).starts_with("._") && identify_file(path) &&
         text_of(InputFile(path).peek(4)) == "\0\5\x16\7"sv;
} catch (const Error&) {
  return false;  // It fails again, by name, when it is read.
}

class Walker {
 public:
  Walker(const ImageFiles& request, Discovery& found)
      : recursive_(request.recursive), out_dir_(identify_folder(request.out_dir)), found_(found) {}

  void walk(const std::string& root) {
    name_start_ = root.size() + (root.ends_with('/') ? 0 : 1);
    folders_ = {root};
    while (!folders_.empty() || !links_.empty()) {
      // Links go last, so that a folder with two names is found by its real one.
      const bool is_link = folders_.empty();
      std::set<std::string>& pending = is_link ? links_ : folders_;
      const std::string folder = pending.extract(pending.begin()).value();
      const auto identity = identify_folder(folder);
      const bool is_output =
          folder != root &&
          (identity == out_dir_ || (is_link && is_in_output(folder) && !is_in_output(root)));
      if (!identity || (!is_output && visited_.insert(*identity).second)) list(folder);
    }
  }

  /// Those that were named themselves are not left out.
  [[nodiscard]] std::uint64_t subfolders_left() const {
    return static_cast<std::uint64_t>(std::ranges::count_if(
        subfolders_, [&](const FileIdentity& folder) { return !visited_.contains(folder); }));
  }

 private:
  [[nodiscard]] bool is_in_output(const std::string& folder) const {
    std::error_code ignored;
    for (fs::path path = fs::canonical(folder, ignored); path.has_relative_path();
         path = path.parent_path()) {
      if (identify_folder(path) == out_dir_) return true;
    }
    return false;
  }

  void list(const std::string& folder) {
    std::error_code error;
    for (fs::directory_iterator entry(folder, error), end; !error && entry != end;
         entry.increment(error)) {
      add(*entry);
    }
    if (error)
      found_.files.push_back(
          {folder, 0, fmt::format("{}: cannot list: {}", folder, error.message())});
  }

  void add(const fs::directory_entry& entry) {
    std::error_code ignored;  // A broken link is selected by its name, and fails when it is read.
    const std::string& path = entry.path().native();
    if (entry.is_directory(ignored)) {
      if (recursive_) {
        (entry.is_symlink(ignored) ? links_ : folders_).insert(path);
      } else if (const auto identity = identify_folder(path); identity && identity != out_dir_) {
        subfolders_.insert(*identity);
      }
    } else if (format_named_by(path) != nullptr && !entry.is_other(ignored) && !is_sidecar(path)) {
      found_.files.push_back({path, name_start_});
    } else {
      ++found_.passed_over;
    }
  }

  bool recursive_;
  std::optional<FileIdentity> out_dir_;
  Discovery& found_;
  std::size_t name_start_ = 0;
  std::set<std::string> folders_;
  std::set<std::string> links_;
  std::set<FileIdentity> visited_;
  std::set<FileIdentity> subfolders_;
};

}  // namespace

Discovery discover(const ImageFiles& request) {
  Discovery found;
  Walker walker(request, found);
  for (const std::string& input : request.inputs) {
    if (input != "-" && identify_folder(input)) {
      found.has_folders = true;
      walker.walk(input);
    } else if (is_temporary_file(input) || (request.output.empty() && is_sidecar(input))) {
      ++found.passed_over;
    } else {
      found.files.push_back({input, input.rfind('/') + 1});
    }
  }
  found.subfolders_left = walker.subfolders_left();
  std::ranges::sort(found.files, {},
                    [](const Found& file) { return std::tie(file.path, file.name_start); });
  return found;
}

}  // namespace cudakit::batch
