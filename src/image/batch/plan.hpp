// What a batch will do, settled and checked before any file is touched.
#pragma once

#include <sys/types.h>

#include <ctime>
#include <string>
#include <vector>

#include "cudakit/image.hpp"
#include "image/batch/discover.hpp"
#include "image/format.hpp"
#include "image/pixels/choosing/film.hpp"

namespace cudakit::batch {

struct Item {
  FileReport file;
  std::string real_output{};   ///< Absolute, with no links: one spelling for one file.
  std::uint64_t size = 0;      ///< Of the input; 0 for a pipe.
  bool output_is_new = false;  ///< Nothing had its name when the plan was made.
  bool pending = true;         ///< Otherwise `file` says what came of it.
  bool is_stream = false;      ///< It can be read only once.
  bool is_named = false;       ///< Otherwise it was found in a folder.
  bool may_replace = true;     ///< False for an output among the inputs, where originals lie.
  timespec modified{};         ///< Of the input, as the next two are.
  std::uint64_t inode = 0;
  mode_t permissions = 0666;         ///< For what is made from it.
  std::string backup{};              ///< Where its original goes.
  std::size_t number = 0;            ///< Among the items of all shards.
  std::optional<Bytes> in_memory{};  ///< In the place of a file.
  std::string label{};               ///< For messages, in the place of its path.
  // Of a frame that is deflickered.
  std::optional<FrameLight> original_light{};
  std::optional<double> aim{};
  std::string
      lacks_frame{};  ///< One in its window that could not be measured, if that leaves it no aim.
  std::shared_ptr<const Histogram> histogram{};  ///< If it has been kept, to spare counting again.

  [[nodiscard]] std::string_view name() const {
    if (!label.empty()) return label;
    return file.input == "-" ? std::string_view("stdin") : file.input;
  }
  [[nodiscard]] ImageSource source() const {
    return in_memory ? ImageSource(*in_memory) : ImageSource(file.input);
  }

  void settle(FileStatus status, std::string message) {
    file.status = status;
    file.message = std::move(message);
    pending = false;
  }
};

inline Item item_in_memory(std::string name, Bytes bytes, std::size_t number) {
  return {.file = {std::move(name)},
          .size = bytes.size(),
          .is_named = true,
          .number = number,
          .in_memory = bytes};
}

/// Whether the outputs replace the only copies, and the user has not agreed to lose anything.
inline bool needs_consent(const ImageFiles& request) {
  return request.in_place && request.backup.empty() && !request.yes;
}

struct Plan {
  std::vector<Item> items;
  const ImageFormat* target = nullptr;  ///< Null: each file keeps its format.
  LeftOut left_out{};
  std::vector<std::string> named_folders{};  ///< Their real paths, each with its slash.
};

/// For all shards. Throws a usage error where outputs would collide with each other or with inputs.
/// A batch that only measures has the same inputs, and no outputs. `reference` is a further file
/// that the job reads.
Plan make_plan(const ImageFiles& request, ThreadPool& pool, Purpose purpose = Purpose::brighten,
               const std::string& reference = "", const OnManyFiles& on_many = nullptr);

/// A file's shard depends on names alone, which other shards' work does not change.
void keep_shard(Plan& plan, Shard shard);

}  // namespace cudakit::batch
