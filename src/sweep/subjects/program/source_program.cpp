// A program that is built with the user's nvcc, from copies of its files.
#include <algorithm>
#include <filesystem>
#include <list>

#include "base/environment.hpp"
#include "base/errors.hpp"
#include "base/text/text.hpp"
#include "base/threads/thread_pool.hpp"
#include "sweep/subjects/program/program.hpp"

namespace cudakit::sweep {
namespace {

/// A header, and what a program that includes it has to be linked with.
constexpr std::array<std::pair<std::string_view, std::string_view>, 11> libraries{{
    {"cuda.h", "-lcuda"},
    {"cublas_v2.h", "-lcublas"},
    {"cublas.h", "-lcublas"},
    {"cublasLt.h", "-lcublasLt"},
    {"cufft.h", "-lcufft"},
    {"curand.h", "-lcurand"},
    {"cusolverDn.h", "-lcusolver"},
    {"cusparse.h", "-lcusparse"},
    {"cudnn.h", "-lcudnn"},
    {"nvrtc.h", "-lnvrtc"},
    {"omp.h", "-Xcompiler=-fopenmp"},
}};

bool includes(const SourceFiles& sources, std::string_view header) {
  return std::ranges::any_of(sources.all(), [&](const SourceFile& file) {
    return std::ranges::any_of(file.lexed.includes, [&](std::string_view spelling) {
      return spelling.size() > 2 && spelling.substr(1, spelling.size() - 2) == header;
    });
  });
}

/// The name says which language it is in.
std::string name_for_copy_of(const SourceFile& file) {
  const std::string extension = extension_of(file.path);
  if (extension == ".c") return "cudakit-sweep.c";
  const bool is_host = extension == ".cpp" || extension == ".cc" || extension == ".cxx";
  return is_host && !has_sequence(file.lexed.tokens, {"<", "<", "<"}) &&
                 file.outline.kernels.empty()
             ? "cudakit-sweep.cpp"
             : "cudakit-sweep.cu";
}

class SourceProgram final : public Program {
 public:
  SourceProgram(const SweepRequest& request, const Nvcc& nvcc, const SourceFiles& sources,
                unsigned threads, Log& log)
      : request_(request), nvcc_(nvcc), sources_(sources), threads_(threads), log_(log) {
    for (const auto& [header, flag] : libraries) {
      if (!includes(sources, header)) continue;
      link_flags_.emplace_back(flag);
      if (!flag.starts_with("-l")) compile_flags_.emplace_back(flag);
    }
  }

  Build build(const Changes& changes) override {
    build_ahead({changes});
    return builds_.at(changes);
  }

  /// A file that some changes leave as it was is compiled only once.
  void build_ahead(const std::vector<Changes>& variants) override {
    std::vector<std::function<void()>> compilations;
    std::vector<std::function<void()>> links;
    for (const Changes& changes : variants) {
      const auto [entry, is_new] = builds_.try_emplace(changes);
      if (!is_new) continue;
      links.emplace_back(
          [this, &build = entry->second, &folder = executables_.emplace_back(),
           objects = objects_for(changes, compilations)] { build = link(objects, folder); });
    }
    ThreadPool pool(threads_);
    for (const auto* jobs : {&compilations, &links})
      pool.for_each(jobs->size(), [&](std::size_t k) { (*jobs)[k](); });
  }

  Build build_own(const Changes& changes) override {
    Build own = build(changes);
    const std::string& subject = request_.subject;
    if (own.error.find("undefined reference to `main'") != std::string::npos)
      fail("{}: it has no main; name the file that does as well, or leave out @run", subject);
    for (const std::string& line : own.messages)
      log_.write(own.error.empty() ? LogLevel::detail : LogLevel::notice, "nvcc: {}", line);
    if (const std::size_t at = own.error.find("undefined reference"); at != std::string::npos) {
      fail("{} does not link: {}; name its other source files too, or a library with @nvcc_flag",
           subject, own.error.substr(at));
    }
    if (!own.error.empty()) fail("{} does not compile: {}", subject, own.error);
    return own;
  }

 private:
  struct Object {
    TemporaryFolder folder{};
    Compilation outcome{};
  };

  /// Adds a job for each that has yet to be compiled.
  std::vector<const Object*> objects_for(const Changes& changes,
                                         std::vector<std::function<void()>>& jobs) {
    std::vector<const Object*> objects;
    for (const SourceFile* file : sources_.named()) {
      // What another of them includes is compiled as a part of that one.
      if (std::ranges::any_of(sources_.named(), [&](const SourceFile* other) {
            return other != file && std::ranges::count(other->with_headers(), file) > 0;
          }))
        continue;
      EditedCopy copy = edited_copy(*file, changes);
      std::string key = copy.text;
      for (const auto& [name, text] : copy.headers) key += text;
      const auto [entry, is_new] = objects_.try_emplace(std::move(key));
      objects.push_back(&entry->second);
      if (!is_new) continue;
      jobs.emplace_back([this, &object = entry->second, file, copy = std::move(copy)] {
        object.outcome =
            nvcc_.compile(object.folder, copy, name_for_copy_of(*file), compile_flags_);
      });
    }
    return objects;
  }

  [[nodiscard]] Build link(const std::vector<const Object*>& objects,
                           const TemporaryFolder& folder) const {
    Build build;
    std::vector<std::string> paths;
    for (const Object* object : objects) {
      std::ranges::copy(object->outcome.messages, std::back_inserter(build.messages));
      if (build.error.empty()) build.error = object->outcome.error;
      paths.push_back(object->folder.path() + "/object.o");
    }
    if (!build.error.empty()) return build;
    std::vector<std::string> flags = link_flags_;
    Compilation linking;
    // A header may be included without being used, so a library that is not there is left out.
    const auto is_missing = [&](const std::string& flag) {
      return std::ranges::any_of(linking.messages, [&](const std::string& line) {
        return (line + ":").find("cannot find " + flag + ":") != std::string::npos;
      });
    };
    do {
      linking = nvcc_.link(folder, paths, flags);
    } while (std::erase_if(flags, is_missing) > 0);
    std::ranges::copy(linking.messages, std::back_inserter(build.messages));
    build.error = linking.error;
    build.invocation = invocation_of(std::filesystem::absolute(folder.path() + "/program"));
    return build;
  }

  [[nodiscard]] Invocation invocation_of(const std::string& executable) const {
    Invocation invocation{request_.kernel.command};
    invocation.arguments.insert(invocation.arguments.begin(), executable);
    const std::string own = from_environment("LD_LIBRARY_PATH");
    invocation.variables = {fmt::format("LD_LIBRARY_PATH={}{}", own.empty() ? "" : own + ":",
                                        nvcc_.toolkit_path("lib64"))};
    return invocation;
  }

  const SweepRequest& request_;
  const Nvcc& nvcc_;
  const SourceFiles& sources_;
  unsigned threads_;
  Log& log_;
  // With lines and whole stacks, for addr2line.
  std::vector<std::string> compile_flags_{"-c", "-o", "object.o",
                                          "-Xcompiler=-g1,-fno-optimize-sibling-calls"};
  std::vector<std::string> link_flags_{"-o", "program"};
  std::map<std::string, Object> objects_;  ///< By all of the text that was compiled.
  std::map<Changes, Build> builds_;
  std::list<TemporaryFolder> executables_;
};

}  // namespace

std::unique_ptr<Program> open_source_program(const SweepRequest& request, const Nvcc& nvcc,
                                             const SourceFiles& sources, unsigned threads,
                                             Log& log) {
  return std::make_unique<SourceProgram>(request, nvcc, sources, threads, log);
}

}  // namespace cudakit::sweep
