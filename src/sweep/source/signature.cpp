#include "sweep/source/signature.hpp"

#include <algorithm>

#include "sweep/source/nvcc.hpp"

namespace cudakit::sweep {
namespace {

/// A float4 or an int2 counts as its fields.
std::optional<DType> numbers_of(TokenRange type) {
  if (has(type, "<") || has(type, "::") || std::ranges::count(type, "*") > 1) return std::nullopt;
  if (has(type, "__nv_bfloat16") || has(type, "__nv_bfloat162")) return DType::bf16;
  if (has(type, "__half") || has(type, "__half2")) return DType::f16;
  struct Spelling {
    std::string_view word;
    DType plain;
    DType if_unsigned;
  };
  constexpr std::array<Spelling, 8> spellings{{{"float", DType::f32, DType::f32},
                                               {"double", DType::f64, DType::f64},
                                               {"bool", DType::boolean, DType::boolean},
                                               {"char", DType::i8, DType::u8},
                                               {"short", DType::i16, DType::u16},
                                               {"long", DType::i64, DType::u64},
                                               {"longlong", DType::i64, DType::u64},
                                               {"int", DType::i32, DType::u32}}};
  for (std::string_view word : type) {
    const bool is_vector = !word.empty() && word.back() >= '1' && word.back() <= '4';
    const bool is_unsigned = is_vector ? word.starts_with('u') : has(type, "unsigned");
    if (is_vector) word = word.substr(is_unsigned ? 1 : 0, word.size() - (is_unsigned ? 2 : 1));
    const auto* known = std::ranges::find(spellings, word, &Spelling::word);
    if (known != spellings.end()) return is_unsigned ? known->if_unsigned : known->plain;
  }
  return std::nullopt;
}

/// Where the last round bracket opens.
std::size_t start_of_parameters(std::string_view text) {
  int depth = 0;
  for (std::size_t at = text.ends_with(')') ? text.size() : 0; at-- > 0;) {
    depth += text[at] == ')' ? 1 : 0;
    if (text[at] == '(' && --depth == 0) return at;
  }
  return text.size();
}

}  // namespace

Signature read_signature(const std::string& symbol, const std::deque<SourceFile>& files) {
  // With -rdc, a static kernel's symbol has a prefix.
  const std::size_t mangled = symbol.starts_with("__nv_static") ? symbol.rfind("_Z") : 0;
  Signature signature{demangled(symbol.substr(mangled == std::string::npos ? 0 : mangled))};
  std::string_view text = signature.whole;
  if (text.starts_with("void ")) text.remove_prefix(5);
  const std::size_t open = start_of_parameters(text);
  signature.name = text.substr(0, open);
  signature.types = text.substr(open);
  // Numba's tags are a hundred characters of hashes.
  while (signature.name.ends_with(']') && signature.name.find("[abi:") != std::string::npos)
    signature.name.resize(signature.name.rfind("[abi:"));
  Tokens helpers;
  for (const SourceFile& file : files) {
    std::ranges::copy(file.outline.helpers, std::back_inserter(helpers));
    for (const KernelOutline& kernel : file.outline.kernels) {
      if (is_called(kernel.name, signature.without_template_arguments()))
        signature.outline = &kernel;
    }
  }
  if (signature.outline != nullptr) signature.traits = traits_of(signature.outline->body, helpers);
  const Tokens list = lex(text.substr(open)).tokens;
  if (list.empty()) return signature;
  const std::vector<TokenRange> types = split_at_commas(inside(list, 0, ")"));
  const bool named =
      signature.outline != nullptr && signature.outline->parameters.size() == types.size();
  for (std::size_t k = 0; k < types.size(); ++k) {
    const bool is_pointer = types[k].back() == "*" || (has(types[k], "*") && !has(types[k], "<"));
    signature.parameters.push_back({named ? signature.outline->parameters[k] : "", is_pointer,
                                    has(types[k], "const"), numbers_of(types[k])});
  }
  return signature;
}

}  // namespace cudakit::sweep
