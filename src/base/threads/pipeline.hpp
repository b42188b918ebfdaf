#pragma once

#include <cstddef>
#include <functional>

namespace cudakit {

/// What is done to each piece of a job. Each step is told which lane holds the piece.
struct PipelineSteps {
  /// In order, one at a time. False when there are no more.
  std::function<bool(std::size_t lane)> take;
  /// On all lanes at once.
  std::function<void(std::size_t lane)> work;
  /// In order, one at a time, on any lane's thread. May be empty.
  std::function<void(std::size_t lane)> deliver;
};

/// Each lane is a thread that carries one piece at a time through the steps, so the steps of
/// different pieces overlap. If several fail, the exception of the earliest piece is rethrown, and
/// all the pieces before it have been delivered.
void run_pipeline(unsigned lanes, const PipelineSteps& steps);

}  // namespace cudakit
