// Changes to a user's source, as a patch.
#pragma once

#include "sweep/source/edited_copy.hpp"

namespace cudakit::sweep {

/// The same changes, made where the source defines the macros. The `given` settings, which the user
/// builds with anyway, stay macros; so do those that no file defines.
Changes as_edits(const SourceFiles& sources, Changes changes, const std::vector<Setting>& given);

struct Patch {
  std::string diff;    ///< Unified, with a/ and b/ before its paths.
  std::string folder;  ///< Where it applies: the current one, or the nearest above it that will do.
};

/// Of the edits alone.
Patch make_patch(const SourceFiles& sources, const Changes& changes);

}  // namespace cudakit::sweep
