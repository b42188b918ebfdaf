#include "sweep/source/tokens.hpp"

#include <algorithm>
#include <cctype>
#include <string>

namespace cudakit::sweep {
namespace {

bool is_word_character(char character) {
  return std::isalnum(static_cast<unsigned char>(character)) != 0 || character == '_';
}

class Lexer {
 public:
  explicit Lexer(std::string_view source) : rest_(source) {}

  Lexed run() {
    for (bool at_line_start = true; skip_space(), !rest_.empty();) {
      const std::string_view token = take_token();
      if (token == "#" && at_line_start) {
        read_directive();
        continue;
      }
      at_line_start = token == "\n";
      if (!at_line_start && hidden_depth_ == 0) lexed_.tokens.push_back(token);
    }
    return lexed_;
  }

 private:
  std::string_view take(std::size_t count) {
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  [[nodiscard]] std::size_t past(std::string_view closing, std::size_t from) const {
    const std::size_t at = rest_.find(closing, from);
    return at == std::string_view::npos ? at : at + closing.size();
  }

  /// Stops at a line end, unless it is escaped or inside a comment.
  void skip_space() {
    while (!rest_.empty()) {
      if (rest_.starts_with("//")) {
        take(rest_.find('\n'));
      } else if (rest_.starts_with("/*")) {
        take(past("*/", 2));
      } else if (rest_.starts_with("\\\n") || rest_.starts_with("\\\r\n")) {
        take(past("\n", 1));
      } else if (rest_[0] != '\n' && std::isspace(static_cast<unsigned char>(rest_[0])) != 0) {
        take(1);
      } else {
        return;
      }
    }
  }

  std::string_view take_token() {
    const char first = rest_[0];
    if (rest_.starts_with("R\"") && rest_.find('(') != std::string_view::npos) {
      return take(past(")" + std::string(rest_.substr(2, rest_.find('(') - 2)) + '"', 2));
    }
    std::size_t end = 1;
    if (first == '"' || first == '\'') {
      while (end < rest_.size() && rest_[end] != first && rest_[end] != '\n')
        end += rest_[end] == '\\' ? 2U : 1U;
      return take(end < rest_.size() && rest_[end] == first ? end + 1 : end);
    }
    const bool is_number = std::isdigit(static_cast<unsigned char>(first)) != 0;
    while (is_word_character(first) && end < rest_.size() &&
           (is_word_character(rest_[end]) || (is_number && rest_[end] == '\'')))
      ++end;
    return take(rest_.starts_with("::") ? 2 : end);
  }

  void read_directive() {
    Tokens words;
    while (skip_space(), !rest_.empty() && rest_[0] != '\n') words.push_back(take_token());
    if (words.empty()) return;
    const char* end = words.back().data() + words.back().size();
    if (hidden_depth_ > 0) {
      if (words[0].starts_with("if")) ++hidden_depth_;
      if (words[0] == "endif" || (hidden_depth_ == 1 && words[0].starts_with("el")))
        --hidden_depth_;
    } else if (words == Tokens{"if", "0"}) {
      hidden_depth_ = 1;
    } else if (words[0] == "define" && words.size() > 1) {
      const char* name_end = words[1].data() + words[1].size();
      const bool takes_arguments =
          words.size() > 2 && words[2] == "(" && words[2].data() == name_end;
      if (!takes_arguments) lexed_.macros.push_back({words[1], {name_end, end}, true});
    } else if (words[0] == "include" && words.size() > 1) {
      lexed_.includes.emplace_back(words[1].data(), end);
    } else if (words.size() > 2 && words[0] == "pragma" && words[1] == "unroll") {
      lexed_.unroll_counts.insert(lexed_.unroll_counts.end(), words.begin() + 2, words.end());
    }
  }

  std::string_view rest_;
  int hidden_depth_ = 0;
  Lexed lexed_;
};

}  // namespace

Lexed lex(std::string_view source) {
  return Lexer(source).run();
}

bool is_identifier(std::string_view token) {
  return !token.empty() && std::isdigit(static_cast<unsigned char>(token[0])) == 0 &&
         std::ranges::all_of(token, is_word_character);
}

bool has_sequence(TokenRange tokens, const Tokens& sequence) {
  return !std::ranges::search(tokens, sequence).empty();
}

bool has(TokenRange tokens, std::string_view token) {
  return std::ranges::find(tokens, token) != tokens.end();
}

std::size_t closing(TokenRange tokens, std::size_t open, std::string_view close) {
  int depth = 0;
  for (std::size_t at = open; at < tokens.size(); ++at) {
    if (tokens[at] == tokens[open]) ++depth;
    if (tokens[at] == close && --depth == 0) return at;
  }
  return tokens.size();
}

TokenRange inside(TokenRange tokens, std::size_t open, std::string_view close) {
  return tokens.subspan(open + 1, closing(tokens, open, close) - open - 1);
}

std::vector<TokenRange> split_at_commas(TokenRange tokens, ListOf kind) {
  std::vector<TokenRange> parts;
  int depth = 0;
  bool in_value = false;
  std::size_t start = 0;
  for (std::size_t at = 0; at <= tokens.size(); ++at) {
    if (at == tokens.size() || (tokens[at] == "," && depth == 0)) {
      if (at > start) parts.push_back(tokens.subspan(start, at - start));
      start = at + 1;
      in_value = false;
      continue;
    }
    const std::string_view token = tokens[at];
    in_value = in_value || kind == ListOf::values || token == "=";
    if (token == "(" || token == "[" || token == "{" || (token == "<" && !in_value)) ++depth;
    if (token == ")" || token == "]" || token == "}" || (token == ">" && !in_value)) --depth;
  }
  return parts;
}

}  // namespace cudakit::sweep
