#include "image/batch/plan.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <deque>
#include <filesystem>
#include <map>
#include <memory_resource>
#include <unordered_map>
#include <unordered_set>

#include "base/errors.hpp"
#include "base/files/folders.hpp"
#include "base/files/input_file.hpp"
#include "base/files/output_file.hpp"
#include "base/files/permissions.hpp"
#include "base/text/text.hpp"
#include "image/batch/destination.hpp"

namespace cudakit::batch {
namespace {

namespace fs = std::filesystem;

std::string_view folder_in(std::string_view path) {
  return path.substr(0, path.rfind('/') + 1);
}

/// Gives every spelling of a path one form. Each folder is looked up once.
class Resolver {
 public:
  /// That of the path, with its slash.
  const std::string& folder(std::string_view path) {
    const std::string_view spelt = folder_in(path);
    if (const auto known = folders_.find(spelt); known != folders_.end()) return known->second;
    std::error_code error;  // A path that cannot be resolved fails later, by name.
    const fs::path real =
        fs::weakly_canonical(fs::absolute(std::string(spelt) + ".", error), error);
    return folders_.emplace(spelt, error ? std::string(spelt) : (real / "").native()).first->second;
  }

  /// The directory entry itself, even if that is a link.
  std::string entry(const std::string& path) {
    if (path == "-") return path;
    return fmt::format("{}{}", folder(path), std::string_view(path).substr(path.rfind('/') + 1));
  }

  std::string target(const std::string& path) {
    try {
      return entry(path == "-" ? path : follow_symlinks(path));
    } catch (const Error&) {
      return entry(path);
    }
  }

 private:
  std::map<std::string, std::string, std::less<>> folders_;
};

/// What is known of a name after a look or two. Most are plain files, or not there at all.
struct Look {
  bool is_absent = false;
  bool is_link = false;
  bool is_other = false;  ///< It leads to something that is no regular file.
  std::optional<FileIdentity> identity;
  std::uint64_t size = 0;
  timespec modified{0, UTIME_OMIT};
  mode_t mode = DEFFILEMODE;
  bool has_hard_links = false;

  Look() = default;
  explicit Look(const std::string& path) {
    struct stat status{};
    if (lstat(path.c_str(), &status) != 0) {
      is_absent = errno == ENOENT;
      return;
    }
    is_link = S_ISLNK(status.st_mode);
    if (is_link && stat(path.c_str(), &status) != 0) return;
    is_other = !S_ISREG(status.st_mode);
    if (is_other) return;
    identity = {status.st_dev, status.st_ino};
    size = static_cast<std::uint64_t>(status.st_size);
    modified = status.st_mtim;
    mode = status.st_mode;
    has_hard_links = status.st_nlink > 1;
  }
};

class Planner {
 public:
  Planner(const ImageFiles& request, const ImageFormat* target, Purpose purpose)
      : request_(request), target_(target), writes_(purpose == Purpose::brighten) {}

  Plan plan(Discovery found, const std::string& reference, ThreadPool& pool) {
    const std::vector<Found>& files = found.files;
    constexpr std::size_t worth_a_thread = 256;
    std::vector<std::array<Look, 2>> looks(files.size());
    // Looking for a name that is not there is slow, and takes the folder's lock.
    std::error_code error;
    const bool all_are_new =
        !request_.out_dir.empty() &&
        (fs::is_empty(request_.out_dir, error) || error == std::errc::no_such_file_or_directory);
    pool.for_ranges(files.size(), worth_a_thread, [&](std::size_t first, std::size_t count) {
      for (std::size_t k = first; k < first + count; ++k) {
        looks[k][0] = Look(files[k].path == "-" ? "/dev/stdin" : files[k].path);
        looks[k][1].is_absent = all_are_new;
        if (writes_ && !all_are_new && !request_.in_place && request_.output != "-")
          looks[k][1] = Look(output_for(request_, target_, files[k]));
      }
    });
    // The sets refer to the strings in these, which must not move.
    items_.reserve(files.size());
    inputs_.reserve(files.size());
    entries_.reserve(files.size());
    by_path_.reserve(files.size());
    for (std::size_t k = 0; k < files.size(); ++k) add(files[k], looks[k][0], looks[k][1]);
    // Of the names of one file, a real one is preferred to a symlink.
    for (const bool links : {false, true}) {
      for (std::size_t index = 0; index < items_.size(); ++index) {
        if (inputs_[index].target.empty() != links) claim_input(index);
      }
    }
    if (writes_) check_outputs();
    check_reference(reference);
    if (writes_ && request_.output.empty() && !request_.in_place && !request_.overwrite)
      protect_originals(found);
    for (std::string& folder : found.named_folders) folder = resolver_.entry(folder.append("/"));
    return {std::move(items_), writes_ ? target_ : nullptr, std::move(found.left_out),
            std::move(found.named_folders)};
  }

 private:
  struct Input {
    std::string entry;
    std::string target;  ///< Empty unless the entry is a link.
    std::optional<FileIdentity> identity;
    std::optional<FileIdentity> output_identity;
    bool has_hard_links = false;

    [[nodiscard]] const std::string& real_path() const { return target.empty() ? entry : target; }
  };

  void add(const Found& found, const Look& look, const Look& at_output) {
    Input& input = inputs_.emplace_back(Input{resolver_.entry(found.path), "", look.identity,
                                              at_output.identity, look.has_hard_links});
    if (!entries_.insert(input.entry).second) return inputs_.pop_back();  // Only another spelling.
    if (look.is_link) input.target = resolver_.target(found.path);
    Item& item = items_.emplace_back(
        Item{.file = {found.path, writes_ ? output_for(request_, target_, found) : ""},
             .size = look.size,
             .output_is_new = at_output.is_absent,
             .is_stream = look.is_other || found.path == "-",
             .is_named = found.is_named,
             .modified = look.modified,
             .inode = look.identity.value_or(FileIdentity{}).inode,
             .permissions = permissions_from(look.mode),
             .number = items_.size()});
    if (!request_.backup.empty()) item.backup = path_under(request_.backup, found);
    if (request_.in_place || !writes_) {
      item.real_output = input.real_path();
    } else {
      item.real_output = at_output.is_link ? resolver_.target(item.file.output)
                                           : resolver_.entry(item.file.output);
    }
    if (!found.error.empty()) {
      item.settle(FileStatus::failed, found.error);
    } else if (look.is_other && request_.in_place) {
      item.settle(FileStatus::failed, found.path + ": only a regular file can be changed in place");
    }
  }

  /// Each name of a file gets an output of its own. In place, a symlink gets it through its target,
  /// but each hard link has to be replaced.
  void claim_input(std::size_t index) {
    const Input& input = inputs_[index];
    std::size_t first = by_path_.try_emplace(input.real_path(), index).first->second;
    if (first == index && input.identity) {
      const std::size_t same = by_identity_.try_emplace(*input.identity, index).first->second;
      if (!input.has_hard_links) first = same;
    }
    Item& item = items_[index];
    if (first != index && (request_.in_place || item.is_stream))
      item.settle(FileStatus::skipped, "the same file as " + items_[first].file.input);
  }

  /// A file in a folder that is read may be an original, even one that this run passes over.
  void protect_originals(const Discovery& found) {
    std::unordered_set<std::string_view> read;
    for (const std::string& folder : found.folders) read.insert(resolver_.folder(folder + '/'));
    for (const Input& input : inputs_)
      read.insert({folder_in(input.entry), folder_in(input.real_path())});
    for (Item& item : items_) {
      item.may_replace = !read.contains(folder_in(item.real_output)) &&
                         !read.contains(resolver_.folder(item.file.output));
    }
  }

  /// The reference is read like any input, but only an input can be replaced in place.
  void check_reference(const std::string& reference) const {
    const auto identity = identify_file(reference == "-" ? "/dev/stdin" : reference);
    for (std::size_t index = 0; identity && index < items_.size(); ++index) {
      if (inputs_[index].output_identity != identity) continue;
      fail_usage("writing {} would replace the file of @match; choose another output",
                 items_[index].file.output);
    }
  }

  void check_outputs() {
    std::pmr::unordered_map<std::string_view, const Item*> writers(&nodes_);
    std::deque<std::string> backups;
    writers.reserve(items_.size());
    const auto claim = [&](const Item& item, const std::string& path, const std::string& real) {
      const auto [first, is_new] = writers.try_emplace(real, &item);
      if (is_new) return;
      const std::string& other = first->second->file.input;
      fail_usage("{} and {} would both be written to {}; {}", other, item.file.input, path,
                 folder_of(other) == folder_of(item.file.input)
                     ? "rename one of them"
                     : phrase("name their common folder with @recursive, or run them apart"));
    };
    for (std::size_t index = 0; index < items_.size(); ++index) {
      const Item& item = items_[index];
      if (!item.pending) continue;
      check_output(item, inputs_[index].output_identity);
      claim(item, item.file.output, item.real_output);
      if (item.backup.empty()) continue;
      const std::string& backup = backups.emplace_back(resolver_.target(item.backup));
      if (by_path_.contains(backup))
        fail_usage("@backup {}: {} is itself an input; choose another folder", request_.backup,
                   item.backup);
      claim(item, item.backup, backup);
    }
    if (request_.journal.empty()) return;
    const std::string journal = resolver_.target(request_.journal);
    if (writers.contains(journal) || by_path_.contains(journal))
      fail_usage("@journal {}: that is one of the images; choose another name", request_.journal);
  }

  void check_output(const Item& item, const std::optional<FileIdentity>& identity) const {
    if (request_.in_place || item.file.output == "-") return;
    const Item* replaced = nullptr;
    if (const auto found = by_path_.find(item.real_output); found != by_path_.end())
      replaced = &items_[found->second];
    if (identity && by_identity_.contains(*identity))
      replaced = &items_[by_identity_.at(*identity)];
    if (replaced != nullptr) {
      fail_usage("writing {} would replace the input {}; choose another output, or use @in_place",
                 item.file.output, replaced->file.input);
    }
  }

  const ImageFiles& request_;
  const ImageFormat* target_;
  bool writes_;
  Resolver resolver_;
  std::vector<Item> items_;
  std::vector<Input> inputs_;
  std::pmr::monotonic_buffer_resource nodes_;  ///< A large batch has very many, which end together.
  std::pmr::unordered_set<std::string_view> entries_{&nodes_};
  std::pmr::unordered_map<std::string_view, std::size_t> by_path_{&nodes_};
  std::pmr::map<FileIdentity, std::size_t> by_identity_{&nodes_};
};

}  // namespace

Plan make_plan(const ImageFiles& request, ThreadPool& pool, Purpose purpose,
               const std::string& reference, const OnManyFiles& on_many) {
  check_request(request, purpose);
  const bool writes = purpose == Purpose::brighten;
  const ImageFormat* target = target_of(request);
  Discovery found = discover(request, on_many);
  const bool has_folders = !found.named_folders.empty();
  if (writes && !request.output.empty() && (has_folders || found.files.size() != 1)) {
    fail_usage("@output takes one image, and got {}; use @out_dir DIR",
               has_folders ? "a folder" : counted(found.files.size(), "file"));
  }
  // A sink has no outputs that could collide.
  Plan plan = Planner(request, target, request.sink ? Purpose::measure : purpose)
                  .plan(std::move(found), reference, pool);
  if (writes) plan.target = target;
  for (const ImageBuffer& buffer : request.buffers)
    plan.items.push_back(item_in_memory(buffer.name, buffer.bytes, plan.items.size()));
  return plan;
}

void keep_shard(Plan& plan, Shard shard) {
  std::erase_if(plan.items,
                [&](const Item& item) { return item.number % shard.count != shard.index - 1; });
}

}  // namespace cudakit::batch
