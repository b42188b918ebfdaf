// What a batch will do, settled and checked before any file is touched.
#pragma once

#include <ctime>
#include <string>
#include <vector>

#include "cudakit/image.hpp"
#include "image/batch/discover.hpp"
#include "image/format.hpp"

namespace cudakit::batch {

struct Item {
  FileReport file;
  std::string real_output{};   ///< Absolute, with no links: one spelling for one file.
  std::uint64_t size = 0;      ///< Of the input; 0 for a pipe.
  bool output_is_new = false;  ///< Nothing had its name when the plan was made.
  bool pending = true;         ///< Otherwise `file` says what came of it.
  bool is_stream = false;      ///< It can be read only once.
  timespec modified{};         ///< The input.
  std::string backup{};        ///< Where its original goes.
  std::size_t number = 0;      ///< Among the items of all shards.
  // Of a frame that is deflickered.
  std::optional<double> original_brightness{};
  std::optional<double> aim{};
  std::shared_ptr<const Histogram> histogram{};  ///< If it has been kept, to spare counting again.

  [[nodiscard]] std::string_view name() const {
    return file.input == "-" ? std::string_view("stdin") : file.input;
  }

  void settle(FileStatus status, std::string message) {
    file.status = status;
    file.message = std::move(message);
    pending = false;
  }
};

struct Plan {
  std::vector<Item> items;
  const ImageFormat* target = nullptr;  ///< Null: each file keeps its format.
  LeftOut left_out{};
};

/// For all shards. Throws a usage error where outputs would collide with each other or with inputs.
/// A batch that only measures has the same inputs, and no outputs.
Plan make_plan(const ImageFiles& request, ThreadPool& pool, Purpose purpose = Purpose::brighten);

/// A file's shard depends on names alone, which other shards' work does not change.
void keep_shard(Plan& plan, Shard shard);

}  // namespace cudakit::batch
