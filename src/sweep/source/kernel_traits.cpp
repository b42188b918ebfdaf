#include "sweep/source/kernel_traits.hpp"

#include <algorithm>

#include "base/text/text.hpp"

namespace cudakit::sweep {
namespace {

bool names_a_sum(std::string_view token) {
  const std::string name = lower_case(token);
  return std::ranges::any_of(
      std::array{"sum", "plus", "atomicadd", "_count", "popc"},
      [&](const char* word) { return name.find(word) != std::string::npos; });
}

/// A step of an index has no element in it.
bool adds_elements(TokenRange body) {
  for (std::size_t at = 0, start = 0; at < body.size(); ++at) {
    if (body[at] == "for" && at + 1 < body.size()) start = at = closing(body, at + 1, ")");
    if (at == body.size() || body[at] != ";") continue;
    const TokenRange statement = body.subspan(start, at - start);
    const bool has_data = std::ranges::any_of(statement, [](std::string_view token) {
      return token == "[" || token.starts_with("__shfl");
    });
    if ((has_data && has_sequence(statement, {"+", "="})) || has_sequence(statement, {"]", "+"}))
      return true;
    start = at;
  }
  return false;
}

}  // namespace

KernelTraits traits_of(TokenRange body, TokenRange helpers) {
  const auto calls = [&](std::string_view prefix) {
    const auto is_it = [&](std::string_view token) { return token.starts_with(prefix); };
    return std::ranges::any_of(body, is_it) || std::ranges::any_of(helpers, is_it);
  };
  return {calls("atomic"), !adds_elements(body) && std::ranges::none_of(body, names_a_sum),
          calls("__syncthreads") || calls("sync")};
}

}  // namespace cudakit::sweep
