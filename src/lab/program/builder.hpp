// Builds a user's program with the agent in it.
#pragma once

#include <list>

#include "base/log.hpp"
#include "lab/source/nvcc.hpp"

namespace cudakit::lab {

struct Build : Compilation {
  std::string executable{};  ///< Unless there is an error.
};

class Builder {
 public:
  Builder(const Nvcc& nvcc, const SourceFiles& sources, unsigned threads);

  /// All at once. A file that some changes leave as it was is compiled only once. The executables
  /// last as long as this does.
  std::vector<Build> build(const std::vector<Changes>& variants);

 private:
  struct Object {
    TemporaryFolder folder{};
    Compilation outcome{};

    [[nodiscard]] std::string path() const { return folder.path() + "/object.o"; }
  };

  void compile_agent();
  [[nodiscard]] Build link(const std::vector<const Object*>& objects,
                           const TemporaryFolder& folder) const;

  const Nvcc& nvcc_;
  const SourceFiles& sources_;
  unsigned threads_;
  std::vector<std::string> compile_flags_;
  std::vector<std::string> link_flags_;
  std::unique_ptr<Object> agent_;
  std::map<std::string, Object> objects_;  ///< By all of the text that was compiled.
  std::list<TemporaryFolder> executables_;
};

}  // namespace cudakit::lab
