// From what is to be done to an image, to the pixel stages that do it.
#pragma once

#include <cstring>
#include <memory>
#include <vector>

#include "base/threads/thread_pool.hpp"
#include "image/pixels/light.hpp"
#include "ops/jobs.hpp"

namespace cudakit {

/// What makes an image ready to send, once it has been brightened.
struct Delivery {
  std::optional<Rgb> background{};
  std::uint32_t max_size = 0;
  unsigned orientation = 1;  ///< EXIF's, if the pixels are to be turned upright by it.

  [[nodiscard]] ImageShape flattened(ImageShape shape) const;
  [[nodiscard]] ImageShape shrunk(ImageShape shape) const;
  [[nodiscard]] ImageShape delivered(ImageShape shape) const;
  /// Whether it moves pixels, and so outdates what the metadata says of them.
  [[nodiscard]] bool reshapes(ImageShape shape) const {
    return orientation != 1 || shrunk(shape) != shape;
  }
  [[nodiscard]] bool changes(ImageShape shape) const {
    return reshapes(shape) || flattened(shape) != shape;
  }
};

/// Each stage takes from this what concerns it. The defaults ask for none.
struct Edit {
  Adjustment adjustment{};
  // For an adjustment whose channels share a gain. The last is only for shadows.
  const ToneTable* greys = nullptr;
  const LightTables* light = nullptr;
  const Surroundings* surroundings = nullptr;

  Delivery delivery{};
  std::optional<ImageShape> resized{};  ///< In the place of `max_size`: no larger either way.
  bool takes_miniature = false;
};

/// One stage, planned for one image. The two views have shapes, and as yet no memory.
struct Step : StageJob {
  std::vector<std::shared_ptr<const void>> storage{};

  template <class Settings>
  void set(const Settings& settings) {
    static_assert(sizeof settings <= sizeof task.settings_words);
    std::memcpy(task.settings_words, &settings, sizeof settings);
  }
  /// The table must outlive the step, or be in its `storage`.
  template <class T>
  void refer(unsigned number, const std::vector<T>& table) {
    task.tables[number] = table.data();
    table_bytes[number] = table.size() * sizeof(T);
  }
};

/// What the tables of one step can take up, with the miniature. The GPU keeps this much free.
inline std::size_t most_table_bytes(ImageShape shape) {
  return (256 << 10) + 48 * (std::size_t{shape.width} + shape.height);
}

std::vector<Step> plan_steps(const Edit& edit, ImageShape shape, unsigned depth);

/// Where work on pixels in host memory runs, and what it reports to.
struct Worker {
  Backend& backend;
  ThreadPool& pool;
  Report& report;
  bool verifies = false;
};

/// The pixels may be replaced by others.
Effect apply_edit(const Edit& edit, Pixels& pixels, const Worker& worker);
/// For an edit of one step that is not done in place, as a miniature or a thumbnail is.
Pixels edited_copy(const Edit& edit, const Pixels& pixels, const Worker& worker);

/// Keeps the first mismatch.
void note_verdict(Report& report, std::string mismatch);

}  // namespace cudakit
