// Operations by the name of their command.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "ops/operations.hpp"

namespace cudakit {

/// Its row, and any form with a scalar after it. Empty if there is no such command.
inline std::span<const Operation> forms_of(std::string_view command) {
  const auto* first = std::ranges::find(operations, command, &Operation::command);
  return {first, first + std::ranges::count(operations, command, &Operation::command)};
}

inline std::vector<std::string> operation_names() {
  std::vector<std::string> names;
  for (const Operation& operation : operations) {
    if (names.empty() || names.back() != operation.command) names.emplace_back(operation.command);
  }
  return names;
}

}  // namespace cudakit
