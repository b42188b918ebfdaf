// nvcc hands its own arguments on through a shell, which would run a $(...) in a file name or a -D
// value. So it is given none of the user's text: it gets a copy of the file under a fixed name, the
// macros as #define lines, and the file's folder as a symlink.
#include "lab/kernel/compiler.hpp"

#include <cxxabi.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <map>
#include <set>

#include "base/errors.hpp"
#include "base/files/child_process.hpp"
#include "base/files/input_file.hpp"
#include "base/files/output_file.hpp"
#include "base/files/temporaries.hpp"
#include "base/text/text.hpp"
#include "core/element.hpp"

namespace cudakit::lab {
namespace {

// Makes the compiler write the parameters' types into the cubin, after a mark: for each, its
// indirections, its kind, and the sizes of a field and of the whole. The marker's name spells out
// which instance of a template is meant.
constexpr std::string_view epilogue = R"(
#line 1 "cudakit's wrapper"
#include <type_traits>
struct __half;
namespace cudakit_sweep {
template <class T_, class = void> struct Field_ { using type = T_; };
template <class T_> struct Field_<T_, decltype(void(T_::x))> {
  using type = std::conditional_t<std::is_arithmetic_v<decltype(T_::x)> && sizeof(T_) <= 4 * sizeof(T_::x), decltype(T_::x), T_>;
};
struct Type_ { unsigned indirections_, kind_, field_bytes_, bytes_; };
template <class T_> constexpr Type_ type_of_() {
  using Bare_ = std::remove_cv_t<std::remove_pointer_t<T_>>;
  using Whole_ = std::conditional_t<std::is_void_v<Bare_>, unsigned char, Bare_>;
  using One_ = typename Field_<std::remove_all_extents_t<Whole_>>::type;
  constexpr bool whole_ = std::is_integral_v<One_> || std::is_enum_v<One_>;
  return {std::is_pointer_v<T_> + std::is_pointer_v<Whole_>,
          std::is_floating_point_v<One_> || std::is_same_v<One_, __half> ? 'f'
          : std::is_same_v<One_, bool> ? 'b' : !whole_ ? 's' : std::is_signed_v<One_> ? 'i' : 'u',
          sizeof(One_), sizeof(Whole_)};
}
template <unsigned Count_> struct Types_ { char mark_[16]; unsigned count_; Type_ each_[Count_ + 1]; };
template <class... T_> constexpr Types_<sizeof...(T_)> types_of_(void (*)(T_...)) {
  return {"\1cudakit types\1", sizeof...(T_), {type_of_<T_>()...}};
}
template <auto Kernel_> __global__ void cudakit_marker() {}
}
)";
constexpr std::string_view types_mark{"\1cudakit types\1\0", 16};

std::string find_nvcc() {
  std::vector<std::string> candidates;
  if (const char* named = std::getenv("CUDACXX")) candidates.emplace_back(named);
  if (const char* path = std::getenv("PATH")) {
    for (const std::string_view folder : split(path, ':')) {
      if (!folder.empty()) candidates.push_back(std::string(folder) + "/nvcc");
    }
  }
  for (const std::string& candidate : candidates) {
    if (identify_file(candidate) && access(candidate.c_str(), X_OK) == 0)
      return std::filesystem::absolute(candidate);
  }
  throw Error(ErrorKind::gpu,
              "sweeping a .cu file needs nvcc, and there is none on the PATH; install the CUDA "
              "Toolkit and add "
              "its bin folder (often /usr/local/cuda/bin), or set $CUDACXX");
}

std::string as_string_literal(std::string_view text) {
  std::string literal = "\"";
  for (const char character : printable(text)) {
    if (character == '"' || character == '\\') literal += '\\';
    literal += character;
  }
  return literal + '"';
}

std::string demangled(const std::string& symbol) {
  const std::unique_ptr<char, decltype(&std::free)> name(
      symbol.starts_with("_Z") ? abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr)
                               : nullptr,
      std::free);
  return name ? name.get() : symbol;
}

/// Each kernel's code is in a section named after it.
std::string find_symbol(std::string_view cubin, const std::string& kernel) {
  constexpr std::string_view prefix{"\0.text.", 7};
  std::map<std::string, std::string> names;
  std::string marker;
  for (std::size_t at = 0; (at = cubin.find(prefix, at)) != std::string_view::npos;) {
    at += prefix.size();
    const std::string symbol(cubin.substr(at, cubin.find('\0', at) - at));
    (symbol.find("cudakit_marker") != std::string::npos ? marker : names[symbol]) =
        demangled(symbol);
  }
  for (auto [symbol, name] : names) {
    if (kernel.ends_with('>')) {
      if (name.starts_with("void ") && marker.find(name) != std::string::npos) return symbol;
      continue;
    }
    constexpr std::string_view anonymous = "(anonymous namespace)::";
    for (std::size_t at = 0; (at = name.find(anonymous)) != std::string::npos;)
      name.erase(at, anonymous.size());
    // An extern "C" kernel's symbol has no namespace.
    if (name.starts_with(kernel + "(") || ("::" + kernel).ends_with("::" + name)) return symbol;
  }
  fail("{}: nvcc compiled it, but its code was not found", kernel);
}

std::vector<ParameterType> read_types(std::string_view cubin) {
  const std::size_t mark = cubin.find(types_mark);
  if (mark == std::string_view::npos) fail("nvcc's output does not have the parameters' types");
  cubin.remove_prefix(mark + types_mark.size());
  const auto next = [&] {
    std::uint32_t word = 0;
    cubin.remove_prefix(cubin.copy(reinterpret_cast<char*>(&word), sizeof word));
    return word;
  };
  std::vector<ParameterType> types(std::min(next(), 4096U));
  for (ParameterType& type : types) {
    type.indirections = next();
    const auto kind = static_cast<char>(next());
    const std::size_t field_bytes = next();
    type.bytes = next();
    for (const TypeFacts& facts : type_facts) {
      if (facts.kind == kind && facts.size == field_bytes && facts.dtype != DType::bf16)
        type.scalar = facts.dtype;
    }
  }
  return types;
}

}  // namespace

std::string with_macros(std::string_view source, const std::string& path,
                        const SourceOutline& outline, const std::vector<Setting>& macros) {
  std::string text;
  std::map<const char*, std::pair<std::string_view, std::string>> edits;
  for (const Setting& macro : macros) {
    const std::size_t before = edits.size();
    for (const Definition& own : outline.definitions) {
      if (own.name == macro.name) edits[own.value.data()] = {own.value, macro.value};
    }
    if (edits.size() == before) text += fmt::format("#define {} {}\n", macro.name, macro.value);
  }
  text += fmt::format("#line 1 {}\n", as_string_literal(path));
  const char* copied = source.data();
  for (const auto& [start, edit] : edits) {
    text.append(copied, start).append(" " + edit.second);
    // The lines keep their numbers, for the compiler's messages.
    text.append(static_cast<std::size_t>(std::ranges::count(edit.first, '\n')), '\n');
    copied = start + edit.first.size();
  }
  return text.append(copied, source.data() + source.size()) + "\n";
}

Compiler::Compiler(const std::string& path)
    : nvcc_(find_nvcc()), include_folder_(std::filesystem::absolute(path).parent_path()) {}

Compiled Compiler::compile(const std::string& source, const std::string& kernel,
                           const std::string& architecture) const {
  const TemporaryFolder folder;
  std::filesystem::create_directory_symlink(include_folder_, folder.path() + "/include");
  write_file(
      folder.path() + "/cudakit-sweep.cu",
      bytes_of(fmt::format("{0}{1}__device__ auto cudakit_types = cudakit_sweep::types_of_({2});\n"
                           "template __global__ void cudakit_sweep::cudakit_marker<{2}>();\n",
                           source, epilogue, kernel)));
  std::vector<std::string> command{nvcc_, "-cubin",       "-Iinclude",
                                   "-o",  "kernel.cubin", "cudakit-sweep.cu"};
  if (!architecture.empty()) command.push_back("-arch=sm_" + architecture);
  ProgramResult result = run_program(command, folder.path());
  // nvcc's own dialect comes first, since C++20's library has names that older code uses itself.
  command.emplace_back("-std=c++20");
  if (ProgramResult retry = result.status != 0 ? run_program(command, folder.path()) : result;
      retry.status == 0)
    result = std::move(retry);

  Compiled compiled{std::move(result.lines)};
  if (result.status != 0) {
    const auto error = std::ranges::find_if(compiled.messages, [](const std::string& line) {
      return line.find(" error") != std::string::npos && !line.starts_with("nvcc");
    });
    if (error == compiled.messages.end()) {
      throw Error(ErrorKind::gpu, fmt::format("{} could not run (status {}): {}", nvcc_,
                                              result.status, join(compiled.messages, " ")));
    }
    compiled.error = *error;
    return compiled;
  }
  compiled.cubin = InputFile(folder.path() + "/kernel.cubin").read_rest();
  compiled.symbol = find_symbol(text_of(compiled.cubin.span()), kernel);
  compiled.parameters = read_types(text_of(compiled.cubin.span()));
  return compiled;
}

}  // namespace cudakit::lab
