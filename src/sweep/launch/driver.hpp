// The CUDA driver's functions. It is not linked, since cudakit must start on a machine with none.
#pragma once

#include <cuda.h>
#include <dlfcn.h>

namespace cudakit::sweep {

/// Null if there is no driver, or it is too old to have the function.
inline void* driver_symbol(const char* name) {
  static void* const driver = dlopen("libcuda.so.1", RTLD_NOW);
  return driver != nullptr ? dlsym(driver, name) : nullptr;
}

template <class... Parameters>
auto or_not_found(CUresult (*function)(Parameters...)) {
  return [function](Parameters... arguments) {
    return function != nullptr ? function(arguments...) : CUDA_ERROR_NOT_FOUND;
  };
}

}  // namespace cudakit::sweep

// Two steps, so that the name is the versioned one that cuda.h makes of it.
#define CUDAKIT_QUOTED(name) #name
#define DRIVER(name)                                                   \
  [] {                                                                 \
    static void* const address = driver_symbol(CUDAKIT_QUOTED(name));  \
    return or_not_found(reinterpret_cast<decltype(&(name))>(address)); \
  }()
