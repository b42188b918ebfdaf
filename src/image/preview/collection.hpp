// Picks a batch's images for a sheet, gathers their pictures as they are measured, and writes it.
#pragma once

#include <map>
#include <mutex>
#include <set>

#include "image/batch/flicker.hpp"
#include "image/preview/sheet.hpp"

namespace cudakit::sheet {

class Collection {
 public:
  /// Leaves only the images of the sheet in the plan, unless they are frames of a film. Fails if
  /// `path` could not be written, or is a file other than a sheet.
  Collection(std::string path, batch::Plan& plan, const ImageFiles& request,
             const batch::Flicker* film);

  /// From any thread. It measures the image.
  void add(const batch::Item& item, const ImageFile& file, const ImageJob& job);
  void write(const Correction& correction, Backend& backend, ThreadPool& pool, Log& log);

 private:
  /// An item's place in the film, or else in the list.
  [[nodiscard]] std::size_t place_of(std::size_t number) const {
    return film_ != nullptr ? film_->place_of(number) : number;
  }

  std::string path_;
  mode_t permissions_ = 0666;  ///< No wider than those of the images that it shows.
  const ImageFormat* format_;
  std::size_t images_ = 0;
  std::optional<Rgb> background_;
  const batch::Flicker* film_;
  std::set<std::size_t> picked_;  ///< The items' numbers.
  std::mutex mutex_;
  std::map<std::size_t, Pair> pairs_;         ///< By their places,
  std::map<std::size_t, FramePoint> points_;  ///< as are these.
};

}  // namespace cudakit::sheet
