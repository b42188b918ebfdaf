// A library that few runs need. Linking it would lengthen every start, so it is loaded on demand.
#pragma once

#include <string>
#include <string_view>

namespace cudakit {

/// Stays loaded until the process ends.
class SharedLibrary {
 public:
  /// Loads the first that it can of `file_names`, which have colons between them. If there is none,
  /// the error says that `purpose` needs the Debian `package`.
  SharedLibrary(std::string_view file_names, std::string_view purpose, std::string_view package);

  template <class Function>
  Function* find(const char* name) const {
    return reinterpret_cast<Function*>(address_of(name));
  }

 private:
  void* address_of(const char* name) const;
  [[noreturn]] void fail_to_load() const;

  std::string advice_;
  void* handle_ = nullptr;
};

}  // namespace cudakit

/// Declares a member that points to that function of the member `library`.
// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a name.
#define CUDAKIT_IMPORT(name) decltype(&::name) name = library.find<decltype(::name)>(#name)
