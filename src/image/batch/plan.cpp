#include "image/batch/plan.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <unordered_map>
#include <unordered_set>

#include "base/errors.hpp"
#include "base/files/input_file.hpp"
#include "base/files/output_file.hpp"
#include "base/text/text.hpp"
#include "image/batch/discover.hpp"

namespace cudakit::batch {
namespace {

namespace fs = std::filesystem;

void check_destination(const ImageFiles& request) {
  const int destinations = (request.output.empty() ? 0 : 1) + (request.out_dir.empty() ? 0 : 1) +
                           (request.in_place ? 1 : 0);
  if (destinations != 1) {
    fail_usage(
        "brighten-image needs {}one of @output FILE, @out_dir DIR and @in_place; every bare name "
        "is "
        "an input",
        destinations > 1 ? "just " : "");
  }
  if (request.output.empty() && std::ranges::count(request.inputs, "-") > 0) {
    fail_usage("stdin (-) has no name to write to; use @output FILE or @output -");
  }
  std::error_code ignored;
  if (request.output.ends_with('/') ||
      (request.output != "-" && fs::is_directory(request.output, ignored))) {
    fail_usage("@output {}: that is a folder; use @out_dir", request.output);
  }
}

void check_options(const ImageFiles& request) {
  if (request.in_place && request.skip_existing) {
    fail_usage("@skip_existing would skip every file of @in_place; resume with @journal FILE");
  }
  if (!request.journal.empty() && (request.output == "-" || request.journal == "-")) {
    fail_usage("@journal needs files, not stdin or stdout");
  }
  if (request.shard.index < 1 || request.shard.index > request.shard.count) {
    fail_usage("@shard {}/{}: K counts from 1 to N", request.shard.index, request.shard.count);
  }
  if (const int quality = request.encoding.quality.value_or(1); quality < 1 || quality > 100) {
    fail_usage("@quality {}: it must be from 1 to 100", quality);
  }
}

/// Gives every spelling of a path one form. Each folder is looked up once.
class Resolver {
 public:
  /// The directory entry itself, even if that is a link.
  std::string entry(const std::string& path) {
    if (path == "-") return path;
    const std::size_t name = path.rfind('/') + 1;
    const auto [known, is_new] = folders_.try_emplace(path.substr(0, name));
    if (is_new) {
      std::error_code error;  // A path that cannot be resolved fails later, by name.
      const fs::path real = fs::weakly_canonical(fs::absolute(known->first + ".", error), error);
      known->second = error ? known->first : (real / "").native();
    }
    return known->second + path.substr(name);
  }

  std::string target(const std::string& path) {
    try {
      return entry(path == "-" ? path : follow_symlinks(path));
    } catch (const Error&) {
      return entry(path);
    }
  }

 private:
  std::unordered_map<std::string, std::string> folders_;
};

/// What is known of a name after a look or two. Most are plain files, or not there at all.
struct Look {
  bool is_absent = false;
  bool is_link = false;
  bool is_other = false;  ///< It leads to something that is no regular file.
  std::optional<FileIdentity> identity;
  std::uint64_t size = 0;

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
  }
};

class Planner {
 public:
  explicit Planner(const ImageFiles& request) : request_(request) {}

  std::vector<Item> plan(const std::vector<Found>& files, ThreadPool& pool) {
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
        if (!all_are_new && !request_.in_place && request_.output != "-")
          looks[k][1] = Look(output_for(files[k]));
      }
    });
    // The sets refer to the strings in these, which must not move.
    items_.reserve(files.size());
    inputs_.reserve(files.size());
    for (std::size_t k = 0; k < files.size(); ++k) add(files[k], looks[k][0], looks[k][1]);
    // Of the names of one file, a real one is preferred to a symlink.
    for (const bool links : {false, true}) {
      for (std::size_t index = 0; index < items_.size(); ++index) {
        if (inputs_[index].target.empty() != links) claim_input(index);
      }
    }
    std::unordered_map<std::string_view, const Item*> writers;
    writers.reserve(items_.size());
    for (std::size_t index = 0; index < items_.size(); ++index) {
      const Item& item = items_[index];
      if (!item.pending) continue;
      check_output(item, inputs_[index].output_identity);
      if (const auto [first, is_new] = writers.try_emplace(item.real_output, &item); !is_new) {
        fail_usage(
            "{} and {} would both be written to {}; name their common folder with @recursive, or "
            "run them "
            "apart",
            first->second->file.input, item.file.input, item.file.output);
      }
    }
    if (!request_.journal.empty()) {
      const std::string journal = resolver_.target(request_.journal);
      if (writers.contains(journal) || by_path_.contains(journal)) {
        fail_usage("@journal {}: that is one of the images; choose another name", request_.journal);
      }
    }
    return std::move(items_);
  }

 private:
  struct Input {
    std::string entry;
    std::string target;  ///< Empty unless the entry is a link.
    std::optional<FileIdentity> identity;
    std::optional<FileIdentity> output_identity;

    [[nodiscard]] const std::string& real_path() const { return target.empty() ? entry : target; }
  };

  [[nodiscard]] std::string output_for(const Found& found) const {
    if (request_.out_dir.empty()) return request_.in_place ? found.path : request_.output;
    return request_.out_dir + (request_.out_dir.ends_with('/') ? "" : "/") +
           found.path.substr(found.name_start);
  }

  void add(const Found& found, const Look& look, const Look& at_output) {
    Input& input = inputs_.emplace_back(
        Input{resolver_.entry(found.path), "", look.identity, at_output.identity});
    if (!entries_.insert(input.entry).second) return inputs_.pop_back();  // Only another spelling.
    if (look.is_link) input.target = resolver_.target(found.path);
    Item& item = items_.emplace_back(Item{.file = {found.path, output_for(found)},
                                          .size = look.size,
                                          .output_is_new = at_output.is_absent});
    if (request_.in_place) {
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

  void claim_input(std::size_t index) {
    const Input& input = inputs_[index];
    std::size_t first = by_path_.try_emplace(input.real_path(), index).first->second;
    if (first == index && input.identity)
      first = by_identity_.try_emplace(*input.identity, index).first->second;
    if (first != index)
      items_[index].settle(FileStatus::skipped, "the same file as " + items_[first].file.input);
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
  Resolver resolver_;
  std::vector<Item> items_;
  std::vector<Input> inputs_;
  std::unordered_set<std::string_view> entries_;
  std::unordered_map<std::string_view, std::size_t> by_path_;
  std::map<FileIdentity, std::size_t> by_identity_;
};

}  // namespace

Plan make_plan(const ImageFiles& request, ThreadPool& pool) {
  check_destination(request);
  check_options(request);
  Plan plan{.items = {}, .target = target_format(request.output)};
  const Discovery found = discover(request);
  if (!request.output.empty() && (found.has_folders || found.files.size() != 1)) {
    fail_usage("@output takes one image, and got {}; use @out_dir DIR",
               found.has_folders ? "a folder" : counted(found.files.size(), "file"));
  }
  plan.passed_over = found.passed_over;
  plan.subfolders_left = found.subfolders_left;
  // A file's shard depends on names alone, which other shards' work does not change.
  plan.items = Planner(request).plan(found.files, pool);
  std::size_t index = 0;
  std::erase_if(plan.items, [&](const Item&) {
    return index++ % request.shard.count != request.shard.index - 1;
  });
  return plan;
}

}  // namespace cudakit::batch
