#include "sweep/subjects/kernel/cubin.hpp"

#include <algorithm>
#include <map>

#include "base/errors.hpp"
#include "base/files/input_file.hpp"
#include "base/text/text.hpp"
#include "core/element.hpp"

namespace cudakit::sweep {
namespace {

// Makes the compiler write the parameters' and variables' types into the cubin, after a mark: for
// each, its indirections, its kind, and the sizes of a field and of the whole. The marker's name
// spells out which instance of a template is meant.
constexpr std::string_view epilogue = R"(
#line 1 "cudakit's wrapper"
#include <type_traits>
struct __half;
struct __nv_bfloat16;
namespace cudakit_sweep {
template <class T_> constexpr bool is_number_ = std::is_arithmetic_v<T_> || std::is_same_v<T_, __half> || std::is_same_v<T_, __nv_bfloat16>;
template <class T_, class = void> struct Field_ { using type = T_; };
template <class T_> struct Field_<T_, decltype(void(T_::x))> {
  using type = std::conditional_t<is_number_<decltype(T_::x)> && sizeof(T_) <= 4 * sizeof(T_::x), decltype(T_::x), T_>;
};
struct Type_ { unsigned indirections_, kind_, field_bytes_, bytes_; };
template <class T_> constexpr Type_ type_of_() {
  using Bare_ = std::remove_cv_t<std::remove_pointer_t<T_>>;
  using Whole_ = std::conditional_t<std::is_void_v<Bare_>, unsigned char, Bare_>;
  using One_ = typename Field_<std::remove_cv_t<std::remove_all_extents_t<Whole_>>>::type;
  constexpr bool whole_ = std::is_integral_v<One_> || std::is_enum_v<One_>;
  return {std::is_pointer_v<T_> + std::is_pointer_v<Whole_>,
          std::is_same_v<One_, __nv_bfloat16> ? 'B' : std::is_floating_point_v<One_> || std::is_same_v<One_, __half> ? 'f'
          : std::is_same_v<One_, bool> ? 'b' : !whole_ ? 's' : std::is_signed_v<One_> ? 'i' : 'u',
          sizeof(One_), sizeof(Whole_)};
}
template <unsigned Count_> struct Types_ { char mark_[16]; unsigned count_; Type_ each_[Count_ + 1]; };
template <class... V_> struct With_ {
  template <class... T_> static constexpr Types_<sizeof...(T_) + sizeof...(V_)> types_of_(void (*)(T_...)) {
    return {"\1cudakit types\1", sizeof...(T_) + sizeof...(V_), {type_of_<T_>()..., type_of_<V_>()...}};
  }
};
template <auto Kernel_> __global__ void cudakit_marker() {}
}
)";
constexpr std::string_view types_mark{"\1cudakit types\1\0", 16};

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
  for (const auto& [symbol, name] : names) {
    if (kernel.ends_with('>')) {
      if (name.starts_with("void ") && marker.find(name) != std::string::npos) return symbol;
      continue;
    }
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
      if ((facts.dtype == DType::bf16 ? 'B' : facts.kind) == kind && facts.size == field_bytes)
        type.scalar = facts.dtype;
    }
  }
  return types;
}

/// Inside a namespace, its name is mangled.
std::string find_variable(std::string_view cubin, const std::string& name) {
  constexpr std::string_view prefix{"\0_Z", 3};
  for (std::size_t at = 0; (at = cubin.find(prefix, at)) != std::string_view::npos;) {
    ++at;
    std::string symbol(cubin.substr(at, cubin.find('\0', at) - at));
    if (demangled(symbol) == name) return symbol;
  }
  return name;
}

}  // namespace

Compiled compile_kernel(const Nvcc& nvcc, EditedCopy source, const std::string& kernel,
                        const std::vector<std::string>& variables) {
  std::vector<std::string> pointers;
  pointers.reserve(variables.size());
  for (const std::string& name : variables) pointers.push_back("decltype(" + name + ")*");
  source.text += fmt::format(
      "{0}__device__ auto cudakit_types = cudakit_sweep::With_<{1}>::types_of_({2});\n"
      "template __global__ void cudakit_sweep::cudakit_marker<{2}>();\n",
      epilogue, join(pointers, ", "), kernel);
  std::vector<std::string> flags{"-cubin", "-o", "kernel.cubin"};
  const TemporaryFolder folder;
  Compiled compiled{nvcc.compile(folder, source, "cudakit-sweep.cu", flags)};
  if (!compiled.error.empty()) return compiled;

  compiled.image = InputFile(folder.path() + "/kernel.cubin").read_rest();
  const std::string_view cubin = text_of(compiled.image.span());
  compiled.symbol = find_symbol(cubin, kernel);
  compiled.parameters = read_types(cubin);
  const std::size_t count = compiled.parameters.size() - variables.size();
  for (std::size_t k = 0; k < variables.size(); ++k) {
    compiled.variables.push_back(
        {variables[k], find_variable(cubin, variables[k]), compiled.parameters.at(count + k)});
  }
  compiled.parameters.resize(count);
  if (nvcc.is_older_than_the_gpu()) {
    flags[0] = "-ptx";
    compiled.error = nvcc.compile(folder, source, "cudakit-sweep.cu", flags).error;
    compiled.image = InputFile(folder.path() + "/kernel.cubin").read_rest();
  }
  return compiled;
}

}  // namespace cudakit::sweep
