#include "base/shared_library.hpp"

#include <dlfcn.h>

#include "base/errors.hpp"

namespace cudakit {

SharedLibrary::SharedLibrary(const char* file_name, std::string_view purpose,
                             std::string_view package)
    : advice_(fmt::format("{} needs {}; install it (on Debian, the package {})", purpose, file_name,
                          package)),
      handle_(dlopen(file_name, RTLD_NOW | RTLD_LOCAL)) {
  if (handle_ == nullptr) fail_to_load();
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
