#include "image/batch/discover.hpp"

#include <fnmatch.h>
#include <sys/stat.h>

#include <algorithm>
#include <bit>
#include <filesystem>
#include <set>
#include <tuple>

#include "base/errors.hpp"
#include "base/files/folders.hpp"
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
  return name_in(path).starts_with("._") && identify_file(path) &&
         text_of(InputFile(path).peek(4)) == "\0\5\x16\7"sv;
} catch (const Error&) {
  return false;  // It fails again, by name, when it is read.
}

/// Whether it has the name that the suffix gives to an image beside it. Any other is an original,
/// however its name ends.
bool is_own_output(const std::string& path, const ImageFiles& request) {
  std::string stem = path.substr(0, path.size() - extension_of(path).size());
  const std::string own_extension = path.substr(stem.size());
  if (request.suffix.empty() || !request.out_dir.empty() || !stem.ends_with(request.suffix))
    return false;
  stem.resize(stem.size() - request.suffix.size());
  if (identify_file(stem + own_extension)) return true;
  for (const ImageFormat* format : image_formats()) {
    for (const std::string_view extension : format->extensions) {
      for (const std::string& spelling : {std::string(extension), upper_case(extension)}) {
        if (!extension.empty() && identify_file(stem + spelling)) return true;
      }
    }
  }
  return false;
}

bool matches_any(const std::vector<std::string>& patterns, const std::string& text) {
  return std::ranges::any_of(patterns, [&](std::string pattern) {
    if (pattern.starts_with("./")) pattern.erase(0, 2);
    if (pattern.size() > 1 && pattern.ends_with('/')) pattern.pop_back();
    return pattern == text || fnmatch(pattern.c_str(), text.c_str(), 0) == 0;
  });
}

/// By its name, its path from `name_start` on, or its whole path.
bool is_excluded(const std::string& path, std::size_t name_start, const ImageFiles& request) {
  return !request.exclude.empty() &&
         (matches_any(request.exclude, name_in(path)) ||
          matches_any(request.exclude, path.substr(name_start)) ||
          matches_any(request.exclude, fs::path(path).lexically_normal()));
}

/// A relative path from `find` or a shell's pattern is excluded with any folder that it names.
bool is_excluded_by_name(const std::string& input, const ImageFiles& request) {
  if (request.exclude.empty() || input == "-") return false;
  fs::path path = fs::path(input).lexically_normal();
  if (!path.has_filename()) path = path.parent_path();
  for (; path.has_filename() && path != "." && path.filename() != ".."; path = path.parent_path()) {
    if (is_excluded(path, 0, request)) return true;
    if (path.is_absolute()) break;
  }
  return false;
}

/// Remembers which folders hold backups, since each has many files.
class BackupFolders {
 public:
  bool contains(const std::string& folder) {
    const auto [known, is_new] = marked_.try_emplace(folder);
    if (is_new) known->second = identify_folder(fs::path(folder) / backup_mark).has_value();
    return known->second;
  }

 private:
  std::map<std::string, bool> marked_;
};

std::set<std::string_view> names_of_types(const ImageFiles& request) {
  const std::vector<std::string>& types = request.types;
  std::set<std::string_view> names;
  std::vector<std::string> known;
  const bool all = std::ranges::count(types, "all", lower_case) > 0;
  for (const ImageFormat* format : image_formats()) {
    known.push_back(lower_case(format->name));
    const bool has_an_output = format->encode != nullptr || !request.out_format.empty();
    if (all || (types.empty() && has_an_output)) names.insert(format->name);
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
  Walker(const ImageFiles& request, const OnManyFiles& on_many, Discovery& found)
      : request_(request),
        on_many_(on_many),
        types_(names_of_types(request)),
        out_dir_(identify_folder(request.in_place ? request.backup : request.out_dir)),
        found_(found) {}

  void take(Found file) {
    constexpr std::size_t many = 1024;
    found_.files.push_back(std::move(file));
    const std::size_t count = found_.files.size();
    if (on_many_ && count >= many && std::has_single_bit(count)) on_many_(found_.files);
  }

  void walk(const std::string& root) {
    name_start_ = root.size() + (root.ends_with('/') ? 0 : 1);
    folders_ = {root};
    // A folder of backups may be read if it is named, but is never changed.
    takes_backups_ = !request_.in_place && backups_.contains(root);
    const std::size_t first = found_.files.size();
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
    // A folder of nothing but files that need converting can be measured, or fails with that
    // advice.
    const bool takes_others = request_.types.empty() && found_.files.size() == first;
    for (const std::string& path : std::exchange(other_images_, {})) {
      if (takes_others) {
        take({path, name_start_});
      } else {
        ++found_.left_out.files;
        ++found_.left_out.images[type_of(path)];
      }
    }
  }

  /// Counts a file that is a backup, or a link to one, as left out.
  bool leaves_out_as_backup(const std::string& path, bool may_be_link) {
    std::error_code not_a_link;
    const bool is_link = may_be_link && fs::is_symlink(path, not_a_link);
    const std::string folder = folder_of(is_link ? fs::canonical(path, not_a_link).native() : path);
    if (not_a_link || !backups_.contains(folder)) return false;
    ++found_.left_out.files;
    found_.left_out.backups.insert(folder);
    return true;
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
    found_.folders.push_back(folder);
    std::error_code error;
    for (fs::directory_iterator entry(folder, error), end; !error && entry != end;
         entry.increment(error)) {
      add(*entry);
    }
    if (error) take({folder, 0, fmt::format("{}: cannot list: {}", folder, error.message())});
  }

  void add(const fs::directory_entry& entry) {
    std::error_code ignored;  // A broken link is selected by its name, and fails when it is read.
    const std::string& path = entry.path().native();
    const bool is_unwanted = is_excluded(path, name_start_, request_);
    if (entry.is_directory(ignored)) {
      if (is_unwanted || name_in(path) == backup_mark) return;
      if (request_.recursive) {
        (entry.is_symlink(ignored) ? links_ : folders_).insert(path);
      } else if (const auto identity = identify_folder(path);
                 identity && identity != out_dir_ && !backups_.contains(path)) {
        subfolders_.insert(*identity);
      }
    } else if (is_unwanted || format_named_by(path) == nullptr || entry.is_other(ignored) ||
               is_sidecar(path)) {
      ++found_.left_out.files;
    } else if (!takes_backups_ &&
               leaves_out_as_backup(path, request_.in_place && entry.is_symlink(ignored))) {
      return;
    } else if (is_own_output(path, request_)) {
      ++found_.left_out.files;
      ++found_.left_out.with_suffix;
    } else if (types_.contains(type_of(path))) {
      take({path, name_start_});
    } else {
      other_images_.push_back(path);
    }
  }

  const ImageFiles& request_;
  const OnManyFiles& on_many_;
  std::set<std::string_view> types_;
  std::optional<FileIdentity> out_dir_;  ///< Or that of the backups.
  Discovery& found_;
  std::size_t name_start_ = 0;
  BackupFolders backups_;
  bool takes_backups_ = false;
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
  if (with_suffix > 0) {
    log.write(LogLevel::info, "passed over {} whose name is another image's with the @suffix {}",
              counted(with_suffix, "file"), request.suffix);
  }
  if (!backups.empty()) {
    log.write(LogLevel::warning, "passed over the backups in {}{}; {} there marks them as such",
              backups.begin()->empty() ? "." : *backups.begin(),
              backups.size() == 1 ? "" : " and " + counted(backups.size() - 1, "other folder"),
              backup_mark);
  }
  std::vector<std::string> counts;
  counts.reserve(images.size());
  for (const auto& [name, count] : images)
    counts.push_back(counted(count, std::string(name) + " file"));
  if (counts.empty()) return;
  if (request.types.empty()) {
    log.write(LogLevel::warning, "passed over {}, which cudakit can only convert; give @out_format",
              join(counts, ", "));
  } else {
    log.write(LogLevel::info, "passed over {}; @types all takes every format", join(counts, ", "));
  }
}

Discovery discover(const ImageFiles& request, const OnManyFiles& on_many) {
  Discovery found;
  Walker walker(request, on_many, found);
  for (const std::string& input : request.inputs) {
    const bool is_folder = input != "-" && identify_folder(input);
    if (is_excluded_by_name(input, request)) {
      found.left_out.files += is_folder ? 0 : 1;
    } else if (is_folder) {
      found.named_folders.push_back(input);
      walker.walk(input);
    } else if (is_temporary_file(input) || (request.output.empty() && is_sidecar(input))) {
      ++found.left_out.files;
    } else if (is_own_output(input, request)) {
      ++found.left_out.files;
      ++found.left_out.with_suffix;
    } else if (!request.in_place || !walker.leaves_out_as_backup(input, true)) {
      walker.take({input, input.rfind('/') + 1, "", true});
    }
  }
  found.left_out.subfolders = walker.subfolders_left();
  std::ranges::sort(found.files, {},
                    [](const Found& file) { return std::tie(file.path, file.name_start); });
  return found;
}

}  // namespace cudakit::batch
