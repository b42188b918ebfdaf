// The list of pixel stages as a table, for host code that knows a stage only by its number.
#pragma once

#include <array>
#include <string_view>

#include "pixel/stages.hpp"

namespace cudakit::pixel {

struct StageInfo {
  std::string_view name;
  bool works_in_place;
  Tiling on_gpu;
  Tiling on_cpu;
  bool (*plan)(const Edit&, Step&);
  std::string (*check)(const Edit&, const Pixels&, const Pixels&);
};

template <bool IsBlock>
struct TeamKind {
  static constexpr bool is_block = IsBlock;
};

template <class Stage, bool IsBlock>
constexpr Tiling tiling_of{Stage::template Memory<TeamKind<IsBlock>>::width,
                           Stage::template Memory<TeamKind<IsBlock>>::height};

template <class... Stage>
constexpr auto table_of(kernels::StageList<Stage...> /*stages*/) {
  return std::array{StageInfo{Stage::name, Stage::works_in_place, tiling_of<Stage, true>,
                              tiling_of<Stage, false>, Stage::plan, Stage::check}...};
}

inline constexpr auto stage_table = table_of(Stages{});

constexpr unsigned stage_called(std::string_view name) {
  unsigned number = 0;
  while (stage_table.at(number).name != name) ++number;
  return number;
}

}  // namespace cudakit::pixel
