#include "lab/program/builder.hpp"

#include <algorithm>
#include <filesystem>

#include "base/errors.hpp"
#include "base/files/output_file.hpp"
#include "base/text/text.hpp"
#include "base/threads/thread_pool.hpp"
#include "lab/program/agent_source.hpp"

namespace cudakit::lab {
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

/// From each "HOOK(Result, name, ...".
std::vector<std::string> hooked_functions() {
  const Tokens tokens = lex(agent_source()[0].text).tokens;
  std::vector<std::string> names;
  for (std::size_t at = 0; at + 4 < tokens.size(); ++at) {
    if (tokens[at] == "HOOK") names.emplace_back(tokens[at + 4]);
  }
  return names;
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

}  // namespace

Builder::Builder(const Nvcc& nvcc, const SourceFiles& sources, unsigned threads)
    : nvcc_(nvcc),
      sources_(sources),
      threads_(threads),
      // With the lines, for addr2line and compute-sanitizer. Neither flag changes the code.
      compile_flags_{"-c", "-o", "object.o", "-lineinfo", "-Xcompiler=-g1"},
      link_flags_{"-o", "program"} {
  for (const std::string& name : hooked_functions())
    link_flags_.push_back("-Xlinker=--wrap=" + name);
  for (const auto& [header, flag] : libraries) {
    if (!includes(sources, header)) continue;
    link_flags_.emplace_back(flag);
    if (!flag.starts_with("-l")) compile_flags_.emplace_back(flag);
  }
}

void Builder::compile_agent() {
  const TemporaryFolder& folder = agent_->folder;
  for (const auto& [name, text] : agent_source()) {
    const std::filesystem::path path = std::filesystem::path(folder.path()) / name;
    std::filesystem::create_directories(path.parent_path());
    write_file(path, bytes_of(text));
  }
  const Compilation outcome = nvcc_.run_plainly(
      folder, {"-c", "-o", "object.o", "-std=c++17", "-I.", std::string(agent_source()[0].name)});
  if (!outcome.error.empty())
    throw Error(ErrorKind::gpu,
                "this nvcc cannot compile cudakit's part of the program: " + outcome.error);
}

Build Builder::link(const std::vector<const Object*>& objects,
                    const TemporaryFolder& folder) const {
  Build build;
  std::vector<std::string> paths;
  for (const Object* object : objects) {
    std::ranges::copy(object->outcome.messages, std::back_inserter(build.messages));
    if (build.error.empty()) build.error = object->outcome.error;
    paths.push_back(object->path());
  }
  if (!build.error.empty()) return build;
  paths.push_back(agent_->path());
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
  if (build.error.empty()) build.executable = std::filesystem::absolute(folder.path() + "/program");
  return build;
}

std::vector<Build> Builder::build(const std::vector<Changes>& variants) {
  std::vector<std::function<void()>> jobs;
  std::vector<std::vector<const Object*>> objects(variants.size());
  std::vector<const TemporaryFolder*> folders;
  for (std::size_t k = 0; k < variants.size(); ++k) {
    folders.push_back(&executables_.emplace_back());
    for (const SourceFile* file : sources_.named()) {
      // What another of them includes is compiled as a part of that one.
      if (std::ranges::any_of(sources_.named(), [&](const SourceFile* other) {
            return other != file && std::ranges::count(other->with_headers(), file) > 0;
          }))
        continue;
      EditedCopy copy = edited_copy(*file, variants[k]);
      std::string key = copy.text;
      for (const auto& [name, text] : copy.headers) key += text;
      const auto [entry, is_new] = objects_.try_emplace(std::move(key));
      objects[k].push_back(&entry->second);
      if (!is_new) continue;
      jobs.emplace_back([this, &object = entry->second, file, copy = std::move(copy)] {
        object.outcome =
            nvcc_.compile(object.folder, copy, name_for_copy_of(*file), compile_flags_);
      });
    }
  }
  if (!agent_) {
    agent_ = std::make_unique<Object>();
    jobs.emplace_back([this] { compile_agent(); });
  }
  ThreadPool pool(threads_);
  pool.for_each(jobs.size(), [&](std::size_t k) { jobs[k](); });
  std::vector<Build> builds(variants.size());
  pool.for_each(builds.size(), [&](std::size_t k) { builds[k] = link(objects[k], *folders[k]); });
  return builds;
}

}  // namespace cudakit::lab
