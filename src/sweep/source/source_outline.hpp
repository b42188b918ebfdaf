// What a .cu file says of its kernels, read without compiling it. Types come from the compiler.
#pragma once

#include <string>

#include "sweep/source/tokens.hpp"

namespace cudakit::sweep {

struct TemplateParameter {
  std::string name;
  bool is_type = false;
  bool has_default = false;
};

struct KernelOutline {
  std::string name;  ///< With its namespaces.
  std::vector<TemplateParameter> template_parameters{};
  std::vector<std::string> parameters{};  ///< Their names, which may be empty.
  std::vector<std::string> integers{};    ///< Those that are not written as pointers or floats.
  Tokens body{};
};

/// It holds views into the source.
struct SourceOutline {
  std::vector<KernelOutline> kernels;
  std::vector<Definition> definitions;
  Tokens helpers;          ///< Device code outside the kernels.
  Tokens constants;        ///< The __constant__ variables.
  Tokens unset_constants;  ///< Those that are left for the host to fill.
};

SourceOutline outline_source(const Lexed& source);

/// The code, and after it the values of the definitions that it uses, however indirectly.
Tokens with_definitions(Tokens code, std::vector<Definition> definitions);

/// A user may leave a kernel's namespaces out.
bool is_called(std::string_view kernel, const std::string& name);

}  // namespace cudakit::sweep
