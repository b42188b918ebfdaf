#pragma once

#include <string_view>

namespace cudakit {

/// A library that is loaded when it is first needed, and then stays.
class SharedLibrary {
 public:
  /// `purpose` says, for an error, which files need it.
  SharedLibrary(const char* file, std::string_view purpose);

  [[nodiscard]] void* find(const char* function) const;

 private:
  void* handle_;
};

/// A member of a class that derives from SharedLibrary: the function of that name in its header.
#define CUDAKIT_IMPORT(function) \
  decltype(&::function) function = reinterpret_cast<decltype(&::function)>(find(#function))

}  // namespace cudakit
