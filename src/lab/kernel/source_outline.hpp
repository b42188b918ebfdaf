// What a .cu file says of its kernels, read without compiling it. Types come from the compiler.
#pragma once

#include <string>

#include "lab/kernel/tokens.hpp"

namespace cudakit::lab {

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
  Tokens helpers;  ///< Device code outside the kernels.
};

SourceOutline outline_source(std::string_view source);

}  // namespace cudakit::lab
