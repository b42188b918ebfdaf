#include "base/files/shared_library.hpp"

#include <dlfcn.h>

#include "base/errors.hpp"

namespace cudakit {

SharedLibrary::SharedLibrary(const char* file, std::string_view purpose)
    : handle_(dlopen(file, RTLD_LAZY | RTLD_LOCAL)) {
  if (handle_ == nullptr) fail("{} need {}; install it ({})", purpose, file, dlerror());
}

void* SharedLibrary::find(const char* function) const {
  void* address = dlsym(handle_, function);
  if (address == nullptr) fail("a library is too old: {}", dlerror());
  return address;
}

}  // namespace cudakit
