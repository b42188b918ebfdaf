// What a kernel's symbol says of it.
#pragma once

#include "sweep/source/kernel_traits.hpp"
#include "sweep/source/source_files.hpp"

namespace cudakit::sweep {

struct Parameter {
  std::string name;  ///< From the source; empty if it is not found there.
  bool is_pointer = false;
  bool is_const = false;           ///< What it points to.
  std::optional<DType> numbers{};  ///< Of it, or of what it points to, unless that is a struct.
};

struct Signature {
  std::string whole{};                  ///< The same in every build, which the symbol need not be.
  std::string name{};                   ///< With its namespaces and template arguments.
  std::string types{};                  ///< "(float*, int)".
  std::vector<Parameter> parameters{};  ///< None are known of an extern "C" kernel.
  const KernelOutline* outline = nullptr;
  KernelTraits traits{.has_atomics = true};  ///< That, if its text is not found.

  [[nodiscard]] std::string without_template_arguments() const {
    return name.substr(0, name.find('<'));
  }
};

Signature read_signature(const std::string& symbol, const std::deque<SourceFile>& files);

}  // namespace cudakit::sweep
