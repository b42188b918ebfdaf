// Follows names back from a launch, with no regard for scopes but nearness.
#pragma once

#include <set>

#include "sweep/source/source_files.hpp"

namespace cudakit::sweep {

/// A number that decides a side of the block.
struct BlockConstant {
  std::string name{};  ///< Empty for one that is written into the launch or a dim3.
  std::uint64_t value = 0;
  std::string_view place{};  ///< Empty for one that the command line gives.
  bool is_global = false;    ///< A macro or a constant, of which each file may have its own.
  /// The side is in proportion to this power of it; 0 if it is worked out some other way.
  unsigned power = 1;
  bool is_in_a_sum = false;  ///< As a tile is, with its halo.
  /// Where the launch repeats its value, and by how much less, as (n + 255) / 256 does.
  std::vector<std::pair<std::string_view, std::uint64_t>> repeats{};
  /// Whether they are the same constant, whatever their values.
  bool operator==(const BlockConstant& other) const {
    return is_global && other.is_global ? name == other.name : place.data() == other.place.data();
  }
};

/// Of 256, 256U or (256).
std::optional<BlockConstant> as_literal(TokenRange value);

class Tracer {
 public:
  /// `launch` is a place among the file's tokens, and `macros` are those of the command line.
  Tracer(const SourceFiles& sources, const SourceFile& file, std::size_t launch,
         const std::vector<Setting>& macros);

  [[nodiscard]] const std::vector<Definition>& definitions() const { return definitions_; }
  /// Of `threads`, `dim3(16, 16)` or `256`.
  [[nodiscard]] std::vector<Tokens> sides_of(TokenRange value, int depth = 0) const;
  [[nodiscard]] std::optional<BlockConstant> constant_in(TokenRange value, int depth = 0) const;

  /// All that a value is worked out from.
  struct Expansion {
    Tokens tokens;
    std::set<std::string_view> names;
  };
  [[nodiscard]] Expansion expand(TokenRange value) const;

 private:
  struct Meaning {
    std::vector<Tokens> sides{};  ///< One, unless it is a dim3.
    bool is_global = false;
  };

  [[nodiscard]] Meaning meaning_of(std::string_view name) const;
  /// The nearest assignment before the launch, with any later ones to its .x, .y and .z.
  [[nodiscard]] std::vector<Tokens> local_value(std::string_view name, bool& is_parameter) const;
  /// What is assigned at that =.
  [[nodiscard]] Tokens value_after(std::size_t equals) const;
  [[nodiscard]] bool declares_a_dim3(std::size_t at) const;
  [[nodiscard]] std::string_view token(std::size_t at) const {
    return at < tokens_.size() ? tokens_[at] : "";
  }
  [[nodiscard]] bool assigns(std::size_t at) const {
    return token(at) == "=" && token(at + 1) != "=";
  }

  TokenRange tokens_;
  std::size_t launch_;
  const std::vector<Setting>& macros_;
  std::vector<Definition> definitions_;
};

}  // namespace cudakit::sweep
