#include "base/shared_library.hpp"

#include <dlfcn.h>

#include "base/errors.hpp"
#include "base/text/text.hpp"

namespace cudakit {

SharedLibrary::SharedLibrary(std::string_view file_names, std::string_view purpose,
                             std::string_view package) {
  const std::vector<std::string_view> names = split(file_names, ':');
  advice_ = fmt::format("{} needs {}; install it (on Debian, the package {})", purpose, names[0],
                        package);
  for (const std::string_view name : names) {
    handle_ = dlopen(std::string(name).c_str(), RTLD_NOW | RTLD_LOCAL);
    if (handle_ != nullptr) return;
  }
  fail_to_load();
}

void* SharedLibrary::address_of(const char* name) const {
  void* address = dlsym(handle_, name);
  if (address == nullptr) fail_to_load();
  return address;
}

void SharedLibrary::fail_to_load() const {
  const char* cause = dlerror();
  fail("{}: {}", advice_, cause != nullptr ? cause : "it cannot be loaded");
}

}  // namespace cudakit
