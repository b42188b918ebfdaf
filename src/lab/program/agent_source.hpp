// The agent's source, which cmake/Agent.cmake puts into the program.
#pragma once

#include <span>
#include <string_view>

namespace cudakit::lab {

struct AgentFile {
  std::string_view name;  ///< As it is included.
  std::string_view text;
};

/// The first is the one to compile.
std::span<const AgentFile> agent_source();

}  // namespace cudakit::lab
