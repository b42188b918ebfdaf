// What a batch will do, settled and checked before any file is touched.
#pragma once

#include <string>
#include <vector>

#include "cudakit/image.hpp"
#include "image/format.hpp"

namespace cudakit::batch {

struct Item {
  FileReport file;
  std::string real_output{};   ///< Absolute, with no links: one spelling for one file.
  std::uint64_t size = 0;      ///< Of the input; 0 for a pipe.
  bool output_is_new = false;  ///< Nothing had its name when the plan was made.
  bool pending = true;         ///< Otherwise `file` says what came of it.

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
  std::vector<Item> items;              ///< Of this shard.
  const ImageFormat* target = nullptr;  ///< Null: each file keeps its format.
  std::uint64_t passed_over = 0;
  std::uint64_t subfolders_left = 0;
};

/// Throws a usage error where outputs would collide with each other or with inputs.
Plan make_plan(const ImageFiles& request, ThreadPool& pool);

}  // namespace cudakit::batch
