#include "image/batch/batch_list.hpp"

#include <algorithm>
#include <filesystem>

#include "base/errors.hpp"
#include "base/files/folders.hpp"
#include "base/files/input_file.hpp"
#include "base/files/output_file.hpp"
#include "base/text/text.hpp"

namespace cudakit::batch {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view list_magic = "cudakit-batch 1 ";

std::string stamp_of(const Item& item) {
  return fmt::format("{}:{}:{}.{}", item.inode, item.size, item.modified.tv_sec,
                     item.modified.tv_nsec);
}

/// Removes the first word from `line`.
std::string_view take_word(std::string_view& line) {
  const std::string_view word = line.substr(0, line.find(' '));
  line.remove_prefix(std::min(word.size() + 1, line.size()));
  return word;
}

/// Where one file has gone shows where its neighbours have: a/x/1 to b/x/1 moves a/ to b/.
struct Move {
  Move(std::string old_path, std::string new_path)
      : from(std::move(old_path)), to(std::move(new_path)) {
    for (; name_in(from) == name_in(to) && !name_in(from).empty(); is_of_a_folder = true) {
      from.erase(from.rfind('/'));
      to.erase(to.rfind('/'));
    }
  }

  [[nodiscard]] std::string of(const std::string& path) const {
    return path.starts_with(from + '/') ? to + path.substr(from.size()) : path;
  }

  std::string from;
  std::string to;
  bool is_of_a_folder = false;
};

/// Whether a file that is not at `path` cannot merely have been renamed within its folder.
bool is_deleted(const std::string& path, const BatchList& run) {
  if (run.covers(path)) return true;
  std::error_code error;
  for (const auto& entry : fs::directory_iterator(folder_of(path), error)) {
    if (extension_of(entry.path().native()) == extension_of(path) &&
        !run.files.contains(entry.path()))
      return false;
  }
  return !error;
}

/// The contents that a run found under names that a batch does not have.
class MovedResults {
 public:
  MovedResults(const SeenContents& seen, const BatchList& batch) {
    for (const auto& [path, contents] : seen) {
      if (!batch.files.contains(path)) found_.emplace(contents, name_in(path), path);
    }
  }

  /// Its path, or nothing. Among equal results, one that has kept its name is the likeliest.
  std::string take(const Fingerprint& result, const std::string& name) {
    auto match = found_.lower_bound({result, name, ""});
    if (match == found_.end() || std::get<0>(*match) != result || std::get<1>(*match) != name)
      match = found_.lower_bound({result, "", ""});
    if (match == found_.end() || std::get<0>(*match) != result) return "";
    return std::get<2>(found_.extract(match).value());
  }

 private:
  std::set<std::tuple<Fingerprint, std::string, std::string>> found_;
};

}  // namespace

BatchList BatchList::of(const ImageFiles& request, const Plan& plan) {
  BatchList list;
  std::set<std::string> named;
  for (const Item& item : plan.items) {
    if (item.pending) list.files[item.real_output] = stamp_of(item);
    if (item.is_named) named.insert(item.real_output);
  }
  for (const std::string& folder : plan.named_folders) {
    (request.recursive ? list.trees : list.folders).insert(folder);
    named.insert(folder);
  }
  // With a journal of its own it is another batch, whose end must not be taken for this one's.
  list.name =
      digest(fmt::format("{} {}/{} {} {} {} {}", request.recursive, request.shard.index,
                         request.shard.count, request.journal, join(request.types, ","),
                         join(request.exclude, "\n"), join({named.begin(), named.end()}, "\n")));
  return list;
}

BatchList BatchList::load(const std::string& path) {
  const Buffer contents = InputFile(path).read_rest();
  const std::string_view text = text_of(contents.span());
  const std::size_t last_line = text.substr(0, text.size() - 1).rfind('\n') + 1;
  if (!text.starts_with(list_magic) ||
      text.substr(last_line) != "end " + digest(text.substr(0, last_line)) + '\n') {
    fail("{}: this list of a batch's files is damaged, or from a newer cudakit", path);
  }
  const std::vector<std::string_view> lines = split(text, '\n');
  BatchList list{fs::path(path).stem(), std::string(lines[0].substr(list_magic.size()))};
  for (std::string_view line : lines) {
    const std::string_view kind = take_word(line);
    if (kind == "records") list.records = whole_number<std::size_t>(line).value_or(0);
    if (kind == "folder") list.folders.insert(unescape_path(line));
    if (kind == "tree") list.trees.insert(unescape_path(line));
    if (kind != "file") continue;
    const std::string_view stamp = take_word(line);
    list.files[unescape_path(line)] = stamp;
  }
  return list;
}

void BatchList::save(const std::string& path) const {
  std::string text = fmt::format("{}{}\nrecords {}\n", list_magic, job, records);
  for (const std::string& folder : folders) text += "folder " + escape_path(folder) + '\n';
  for (const std::string& tree : trees) text += "tree " + escape_path(tree) + '\n';
  for (const auto& [file, stamp] : files) text += "file " + stamp + ' ' + escape_path(file) + '\n';
  text += "end " + digest(text) + '\n';
  OutputFile file(path, {.permissions = 0600});
  file.write(bytes_of(text));
  file.sync();
  file.commit();
  sync_folder_of(path);
}

bool BatchList::covers(const std::string& real_path) const {
  if (files.contains(real_path) || folders.contains(folder_of(real_path))) return true;
  for (std::size_t slash = 0; (slash = real_path.find('/', slash)) != std::string::npos;) {
    if (trees.contains(real_path.substr(0, ++slash))) return true;
  }
  return false;
}

std::size_t BatchList::count_covered(const std::vector<Record>& all) const {
  return static_cast<std::size_t>(
      std::ranges::count_if(all, [&](const Record& record) { return covers(record.path); }));
}

bool BatchList::follow_renames(const Plan& plan) {
  std::unordered_map<std::string, std::string> paths;
  for (const auto& [path, stamp] : files) paths.emplace(stamp, path);
  bool has_changed = false;
  for (const Item& item : plan.items) {
    const auto old = paths.find(stamp_of(item));
    if (old == paths.end() || files.contains(item.real_output)) continue;
    files[item.real_output] = old->first;
    has_changed = true;
  }
  return has_changed;
}

bool BatchList::is_finished_by(const BatchList& run, const std::vector<Record>& all,
                               const SeenContents& seen) const {
  // What the run found under other names: results by their contents, and the rest by their stamps.
  MovedResults moved_results(seen, *this);
  std::unordered_map<std::string, std::string> taken_stamps;
  for (const auto& [path, stamp] : files) {
    if (run.files.contains(path) && !stamp.empty()) taken_stamps.emplace(stamp, path);
  }
  std::unordered_map<std::string, Fingerprint> results;
  for (const Record& record : all) results[record.path] = record.after;

  std::vector<std::string> missing;
  std::optional<Move> move;
  for (const auto& [path, stamp] : files) {
    if (run.files.contains(path)) continue;
    if (identify_file(path)) return false;
    const auto result = results.find(path);
    std::string now_at = taken_stamps.contains(stamp) ? taken_stamps[stamp] : "";
    if (now_at.empty() && result != results.end())
      now_at = moved_results.take(result->second, name_in(path));
    if (now_at.empty()) missing.push_back(path);
    if (!now_at.empty() && !(move && move->is_of_a_folder)) move.emplace(path, now_at);
  }
  if (missing.size() == files.size() &&
      !std::ranges::all_of(missing, [&](const std::string& path) { return run.covers(path); }))
    return false;  // The two have nothing to do with each other.
  std::set<std::pair<std::string, std::string>> searched;
  return std::ranges::all_of(missing, [&](const std::string& old_path) {
    const std::string path = move ? move->of(old_path) : old_path;
    if (identify_file(path)) return run.files.contains(path);
    return !searched.emplace(folder_of(path), extension_of(path)).second || is_deleted(path, run);
  });
}

}  // namespace cudakit::batch
