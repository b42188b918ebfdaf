#include "sweep/expression.hpp"

#include <muParserDLL.h>

#include <algorithm>
#include <memory>

#include "base/errors.hpp"
#include "base/shared_library.hpp"
#include "base/text/number_syntax.hpp"

namespace cudakit::sweep {
namespace {

struct Muparser {
  SharedLibrary library{CUDAKIT_MUPARSER_LIBRARY, "an expression", "libmuparser2v5"};
  CUDAKIT_IMPORT(mupCreate);
  CUDAKIT_IMPORT(mupRelease);
  CUDAKIT_IMPORT(mupDefineConst);
  CUDAKIT_IMPORT(mupDefineFun1);
  CUDAKIT_IMPORT(mupDefineOprt);
  CUDAKIT_IMPORT(mupSetExpr);
  CUDAKIT_IMPORT(mupEvalMulti);
  CUDAKIT_IMPORT(mupError);
  CUDAKIT_IMPORT(mupGetErrorMsg);
};

constexpr int precedence_of_products = 6;

std::optional<double> evaluate_c(std::string_view code, const NameLookup& names) {
  std::string expression;
  for (std::string_view token : lex(code).tokens) {
    if (token == "/" || token == "^") return std::nullopt;
    if (!is_identifier(token)) token = token.substr(0, token.find_first_of("uUlL"));
    expression += token;
  }
  for (std::size_t at = 0; (at = expression.find("1<<")) != std::string::npos &&
                           expression.find_first_of("+-*") == std::string::npos;)
    expression.replace(at, 3, "1*2^");
  try {
    return evaluate(expression, names, "");
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::usage) throw;
    return std::nullopt;
  }
}

std::optional<double> value_of_macro(const std::string& name, const std::vector<Setting>& settings,
                                     const std::vector<Definition>& definitions, int depth) {
  constexpr int deepest = 16;
  const auto set = std::ranges::find(settings, name, &Setting::name);
  const auto own = std::ranges::find(definitions, name, &Definition::name);
  if ((set == settings.end() && own == definitions.end()) || depth == deepest) return std::nullopt;
  return evaluate_c(set != settings.end() ? std::string_view(set->value) : own->value,
                    [&](const std::string& inner) {
                      return value_of_macro(inner, settings, definitions, depth + 1);
                    });
}

}  // namespace

double evaluate(const std::string& expression, const NameLookup& names, std::string_view option) {
  if (const auto count = read_count(expression)) return static_cast<double>(*count);
  if (const auto number = read_real(expression)) return *number;

  static const Muparser mu;
  const std::unique_ptr<void, decltype(mu.mupRelease)> owner(mu.mupCreate(muBASETYPE_FLOAT),
                                                             mu.mupRelease);
  void* const parser = owner.get();
  mu.mupDefineFun1(parser, "ceil", [](double x) { return std::ceil(x); }, 1);
  mu.mupDefineFun1(parser, "floor", [](double x) { return std::floor(x); }, 1);
  mu.mupDefineOprt(
      parser, "%", [](double a, double b) { return std::fmod(a, b); }, precedence_of_products,
      muOPRT_ASCT_LEFT, 1);
  const Tokens tokens = lex(expression).tokens;
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    if (!is_identifier(tokens[at]) || (at + 1 < tokens.size() && tokens[at + 1] == "(")) continue;
    const std::string name(tokens[at]);
    const std::optional<double> value = names(name);
    if (!value) {
      fail_usage("{} {}: {} is no number here; use the kernel's arguments, macros, n, bx, by or bz",
                 option, expression, name);
    }
    mu.mupDefineConst(parser, name.c_str(), *value);
  }
  mu.mupSetExpr(parser, expression.c_str());
  int count = 0;
  const double* values = mu.mupEvalMulti(parser, &count);
  if (mu.mupError(parser) != 0)
    fail_usage("{} {}: {}", option, expression, mu.mupGetErrorMsg(parser));
  if (count != 1) fail_usage("{} {}: expected one expression, with no comma", option, expression);
  if (!std::isfinite(*values)) fail_usage("{} {}: it comes to {}", option, expression, *values);
  return *values;
}

std::uint64_t evaluate_count(const std::string& expression, const NameLookup& names,
                             std::string_view option) {
  const double value = evaluate(expression, names, option);
  if (!(value >= 0 && value <= 0x1p62))
    fail_usage("{} {}: it comes to {}, which is no count", option, expression, value);
  // n/3*3 must not fall short of n.
  return static_cast<std::uint64_t>(value + std::fmin(value * 1e-14, 1e-3));
}

NameLookup macros_in(std::vector<Setting> settings, std::vector<Definition> definitions) {
  return [settings = std::move(settings), definitions = std::move(definitions)](
             const std::string& name) { return value_of_macro(name, settings, definitions, 0); };
}

std::optional<double> side_of_block(const Sides& block, const std::string& name) {
  constexpr std::array names{"bx", "by", "bz"};
  for (std::size_t k = 0; k < names.size(); ++k) {
    if (name == names[k]) return static_cast<double>(block[k]);
  }
  return std::nullopt;
}

}  // namespace cudakit::sweep
