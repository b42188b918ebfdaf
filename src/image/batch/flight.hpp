// A file on its way through the GPU's codec.
#pragma once

#include <optional>
#include <string>

#include "base/file_contents.hpp"
#include "core/png/wave_layout.hpp"
#include "image/batch/plan.hpp"
#include "image/png/document.hpp"

namespace cudakit::batch {

struct Flight {
  Item* item;
  Report part{};
  FileContents file;
  png::Document document;
  png::Work work{};
  Rope inflated{};  ///< If the CPU has done that stage.

  /// Fails on a file that is no sound PNG.
  Flight(Item& planned, FileContents contents, Brightener& brightener);

  /// Empty if the GPU takes it.
  [[nodiscard]] std::string why_not_on_gpu() const;

  /// Does the first stage here. A damaged stream is left to be declined like any other.
  void inflate_on_cpu();
  [[nodiscard]] const Rope& input() const {
    return work.entry == png::Entry::stream ? document.frames[0].stream : inflated;
  }

  /// Decodes the file and `stream` on the CPU, and holds them to the scalar reference.
  void verify(const Buffer& stream, const Adjustment& adjustment);
};

}  // namespace cudakit::batch
