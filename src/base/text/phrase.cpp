#include "base/text/phrase.hpp"

namespace cudakit {
namespace {

OptionSpelling spell = [](std::string_view name) { return fmt::format("`{}`", name); };

}  // namespace

void spell_options_with(OptionSpelling spelling) {
  spell = spelling;
}

std::string_view first_option_in(fmt::string_view format) {
  const std::string_view text(format.data(), format.size());
  if (text.find('@') == std::string_view::npos) return {};
  const std::string_view rest = text.substr(text.find('@') + 1);
  return rest.substr(0, rest.find_first_not_of("abcdefghijklmnopqrstuvwxyz_"));
}

std::string phrase_from(fmt::string_view format, fmt::format_args arguments) {
  std::string spelt;
  const char* rest = format.begin();
  const auto next = [&] {
    return first_option_in({rest, static_cast<std::size_t>(format.end() - rest)});
  };
  for (std::string_view name = next(); !name.empty(); name = next()) {
    spelt.append(rest, name.data() - 1).append(spell(name));
    rest = name.data() + name.size();
  }
  return fmt::vformat(spelt.append(rest, format.end()), arguments);
}

}  // namespace cudakit
