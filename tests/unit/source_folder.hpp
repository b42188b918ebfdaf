#pragma once

#include "base/files/output_file.hpp"
#include "base/files/temporaries.hpp"
#include "sweep/source/source_files.hpp"

namespace cudakit::sweep {

/// A user's files, by name. The first is the one that is swept.
class SourceFolder {
 public:
  SourceFolder(std::initializer_list<Setting> files) : sources(write(files)) {}

 private:
  SweepRequest write(const std::vector<Setting>& files) {
    for (const auto& [name, text] : files) write_file(folder_.path() + "/" + name, bytes_of(text));
    return {folder_.path() + "/" + files[0].name};
  }

  TemporaryFolder folder_;

 public:
  SourceFiles sources;
};

}  // namespace cudakit::sweep
