// The nvcc that is found at run time.
#pragma once

#include "base/files/child_process.hpp"
#include "base/files/temporaries.hpp"
#include "gpu/gpu.hpp"
#include "sweep/source/edited_copy.hpp"

namespace cudakit::sweep {

struct Compilation {
  std::vector<std::string> messages{};  ///< The compiler's.
  std::string error{};                  ///< The first of them that is an error, if it failed.
};

/// Threads may use it at once, each with a folder of its own.
class Nvcc {
 public:
  /// Fails on a flag that is not safe to pass on; and as a missing GPU does, if there is no nvcc.
  explicit Nvcc(const SweepRequest& request);

  /// Otherwise it compiles for nvcc's default.
  void set_architecture(const gpu::Properties& device);
  [[nodiscard]] bool is_older_than_the_gpu() const { return is_older_than_the_gpu_; }

  /// Compiles the copy in `folder`, as a file of that `name`, with `flags` and the user's.
  [[nodiscard]] Compilation compile(const TemporaryFolder& folder, const EditedCopy& copy,
                                    const std::string& name, std::vector<std::string> flags) const;
  /// With the user's flags. The objects are full paths.
  [[nodiscard]] Compilation link(const TemporaryFolder& folder,
                                 const std::vector<std::string>& objects,
                                 const std::vector<std::string>& flags) const;

  /// Where the Toolkit that it belongs to has `part`, such as "bin".
  [[nodiscard]] std::string toolkit_path(const std::string& part) const;

 private:
  enum class Step { compile, link };

  [[nodiscard]] bool is_given(std::initializer_list<std::string_view> prefixes) const;
  void add_users_flags(const TemporaryFolder& folder, Step step,
                       std::vector<std::string>& flags) const;
  [[nodiscard]] Compilation run(const TemporaryFolder& folder,
                                std::vector<std::string> flags) const;

  std::vector<std::string> flags_;
  std::vector<std::string> include_folders_;
  std::string path_;
  std::string architecture_;  ///< As in "90".
  bool is_older_than_the_gpu_ = false;
};

/// Anything else is as it was.
std::string demangled(const std::string& symbol);

}  // namespace cudakit::sweep
