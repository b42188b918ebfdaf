#include "sweep/launch/agent_file.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <glob.h>

#include <filesystem>
#include <map>
#include <ranges>

#include "base/environment.hpp"
#include "base/errors.hpp"
#include "base/files/output_file.hpp"
#include "base/text/text.hpp"
#include "sweep/launch/protocol.hpp"

namespace cudakit::sweep {
namespace {

namespace fs = std::filesystem;

void add_matches(const std::string& prefix, const char* pattern, std::vector<std::string>& paths) {
  std::string escaped;
  for (const char character : prefix) {
    if (std::string_view("*?[\\").find(character) != std::string_view::npos) escaped += '\\';
    escaped += character;
  }
  glob_t found{};
  glob(fmt::format("{}/{}/libcupti.so.[0-9][0-9]", escaped, pattern).c_str(), 0, nullptr, &found);
  for (std::size_t k = 0; k < found.gl_pathc; ++k) {
    if (std::ranges::count(paths, found.gl_pathv[k]) == 0) paths.emplace_back(found.gl_pathv[k]);
  }
  globfree(&found);
}

}  // namespace

AgentFile::AgentFile(int gpu_index)
    : gpu_index_(gpu_index), path_(fs::absolute(folder_.path() + "/libcudakit_agent.so")) {
  write_file(path_, agent_image().bytes);
  file_ = Descriptor(open(path_.c_str(), O_RDONLY | O_CLOEXEC));
}

Invocation AgentFile::host() const {
  return on_the_gpu({.arguments = {fs::read_symlink("/proc/self/exe")},
                     .variables = {fmt::format("{}={}", agent::host_variable, path_)}});
}

Invocation AgentFile::on_the_gpu(Invocation program) const {
  if (gpu_index_ == 0) return program;
  const std::string visible = from_environment("CUDA_VISIBLE_DEVICES");
  program.variables.push_back(
      fmt::format("CUDA_VISIBLE_DEVICES={}",
                  visible.empty() ? std::to_string(gpu_index_)
                                  : split(visible, ',').at(static_cast<std::size_t>(gpu_index_))));
  return program;
}

Invocation AgentFile::injected_into(Invocation program, bool with_fixed_seeds) const {
  if (!agent_image().has_cupti) {
    throw Error(ErrorKind::gpu,
                "this cudakit was built without CUPTI's headers, which it needs to watch a "
                "program; install them (on Debian, libcupti-dev) and build it again");
  }
  program.variables.push_back("CUDA_INJECTION64_PATH=" + path_);
  if (with_fixed_seeds) {
    // The loader would cut the file's own path at a space or a colon.
    program.variables.push_back(fmt::format("LD_PRELOAD={} /proc/{}/fd/{}",
                                            from_environment("LD_PRELOAD"), getpid(), file_.get()));
    program.variables.push_back(fmt::format("{}={}", agent::start_variable, start_));
  }
  return on_the_gpu(std::move(program));
}

void host_agent(const std::string& path) {
  void* library = dlopen(path.c_str(), RTLD_NOW);
  if (library == nullptr) fail("{}; $TMPDIR must allow programs to run", dlerror());
  reinterpret_cast<void (*)()>(dlsym(library, "cudakit_host_kernels"))();
}

std::vector<std::string> find_cupti(const std::string& executable) {
  if (const std::string named = from_environment("CUDAKIT_CUPTI"); !named.empty()) return {named};
  const auto prefix_of = [](const fs::path& program) {
    return program.parent_path().parent_path();
  };
  std::string nvcc = from_environment("CUDACXX");
  if (nvcc.empty()) nvcc = find_on_path("nvcc");
  std::error_code absent;
  std::vector<std::string> paths;
  for (const std::string& prefix : std::initializer_list<std::string>{
           prefix_of(executable), from_environment("VIRTUAL_ENV"), from_environment("CONDA_PREFIX"),
           prefix_of(fs::canonical(nvcc, absent)), from_environment("CUDA_HOME"), "/usr/local/cuda",
           "/opt/cuda", prefix_of(fs::read_symlink("/proc/self/exe"))}) {
    for (const char* folder : {"lib/python*/*-packages/nvidia/*/lib", "extras/CUPTI/lib64", "lib64",
                               "lib", "targets/*/lib"}) {
      if (!prefix.empty()) add_matches(prefix, folder, paths);
    }
  }
  paths.insert(paths.end(), {"libcupti.so.13", "libcupti.so.12"});
  std::multimap<std::string, std::string, std::greater<>> by_version;
  for (const std::string& path : paths) by_version.emplace(path.substr(path.size() - 2), path);
  std::ranges::copy(by_version | std::views::values, paths.begin());
  return paths;
}

}  // namespace cudakit::sweep
