#include "image/batch/discover.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <filesystem>
#include <set>
#include <tuple>

#include "base/errors.hpp"
#include "base/files/input_file.hpp"
#include "base/files/output_file.hpp"
#include "base/text/text.hpp"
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

/// What an earlier run wrote beside its input.
bool is_own_output(const std::string& path, const ImageFiles& request) {
  const std::string_view stem(path.data(), path.size() - extension_of(path).size());
  return !request.suffix.empty() && request.out_dir.empty() && stem.ends_with(request.suffix);
}

std::set<std::string_view> names_of_types(const std::vector<std::string>& types) {
  std::set<std::string_view> names;
  std::vector<std::string> known;
  const bool all = std::ranges::count(types, "all", lower_case) > 0;
  for (const ImageFormat* format : image_formats()) {
    known.push_back(lower_case(format->name));
    if (all || (types.empty() && format->in_folders_by_default)) names.insert(format->name);
  }
  for (const std::string& type : types) {
    const ImageFormat* format = format_called(type);
    if (format != nullptr) names.insert(format->name);
    if (format == nullptr && lower_case(type) != "all")
      fail_usage("@types {}: no such format; choose from {}, or all", type, join(known, ", "));
  }
  return names;
}

class Walker {
 public:
  Walker(const ImageFiles& request, Discovery& found)
      : request_(request),
        types_(names_of_types(request.types)),
        out_dir_(identify_folder(request.in_place ? request.backup : request.out_dir)),
        found_(found) {}

  void walk(const std::string& root) {
    name_start_ = root.size() + (root.ends_with('/') ? 0 : 1);
    folders_ = {root};
    has_wanted_type_ = false;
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
    for (const std::string& path : std::exchange(other_images_, {})) {
      if (request_.types.empty() && !has_wanted_type_) {
        found_.files.push_back({path, name_start_});
      } else {
        ++found_.left_out.files;
        ++found_.left_out.images[type_of(path)];
      }
    }
  }

  /// Those that were named themselves are not left out.
  [[nodiscard]] std::uint64_t subfolders_left() const {
    return static_cast<std::uint64_t>(std::ranges::count_if(
        subfolders_, [&](const FileIdentity& folder) { return !visited_.contains(folder); }));
  }

 private:
  static std::string_view type_of(const std::string& path) {
    return format_called(extension_of(path))->name;
  }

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
      if (request_.recursive) {
        (entry.is_symlink(ignored) ? links_ : folders_).insert(path);
      } else if (const auto identity = identify_folder(path); identity && identity != out_dir_) {
        subfolders_.insert(*identity);
      }
    } else if (format_named_by(path) == nullptr || entry.is_other(ignored) || is_sidecar(path) ||
               is_own_output(path, request_)) {
      ++found_.left_out.files;
    } else if (types_.contains(type_of(path))) {
      has_wanted_type_ = true;
      found_.files.push_back({path, name_start_});
    } else {
      other_images_.push_back(path);
    }
  }

  const ImageFiles& request_;
  std::set<std::string_view> types_;
  std::optional<FileIdentity> out_dir_;  ///< Or that of the backups.
  Discovery& found_;
  std::size_t name_start_ = 0;
  bool has_wanted_type_ = false;
  std::vector<std::string> other_images_;
  std::set<std::string> folders_;
  std::set<std::string> links_;
  std::set<FileIdentity> visited_;
  std::set<FileIdentity> subfolders_;
};

}  // namespace

void LeftOut::write_to(Log& log, const ImageFiles& request) const {
  if (subfolders > 0) {
    log.write(LogLevel::warning, "left out {}; @recursive looks in subfolders too",
              counted(subfolders, "subfolder"));
  }
  std::vector<std::string> counts;
  counts.reserve(images.size());
  for (const auto& [name, count] : images)
    counts.push_back(counted(count, std::string(name) + " file"));
  if (counts.empty()) return;
  log.write(request.types.empty() ? LogLevel::warning : LogLevel::info,
            "passed over {}; @types all takes every format", join(counts, ", "));
}

Discovery discover(const ImageFiles& request) {
  Discovery found;
  Walker walker(request, found);
  for (const std::string& input : request.inputs) {
    if (input != "-" && identify_folder(input)) {
      found.has_folders = true;
      walker.walk(input);
    } else if (is_temporary_file(input) || (request.output.empty() && is_sidecar(input)) ||
               is_own_output(input, request)) {
      ++found.left_out.files;
    } else {
      found.files.push_back({input, input.rfind('/') + 1});
    }
  }
  found.left_out.subfolders = walker.subfolders_left();
  std::ranges::sort(found.files, {},
                    [](const Found& file) { return std::tie(file.path, file.name_start); });
  return found;
}

}  // namespace cudakit::batch
