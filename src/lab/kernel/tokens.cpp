#include "lab/kernel/tokens.hpp"

#include <algorithm>
#include <cctype>
#include <string>

namespace cudakit::lab {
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
      if (!takes_arguments)
        lexed_.macros.push_back({words[1], {name_end, words.back().data() + words.back().size()}});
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

}  // namespace cudakit::lab
