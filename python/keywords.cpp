#include "keywords.hpp"

#include <algorithm>
#include <map>

#include "base/environment.hpp"
#include "base/errors.hpp"
#include "base/text/spelling.hpp"
#include "base/text/text.hpp"
#include "cli/spec/spec.hpp"

namespace cudakit::python {
namespace {

namespace nb = nanobind;

std::string keyword_for(std::string_view flag) {
  std::string keyword(flag.substr(2));
  std::ranges::replace(keyword, '-', '_');
  return keyword;
}

using Known = std::map<std::string, const cli::OptionSpec*>;

Known options_of(std::string_view command, std::initializer_list<std::string_view> accepted) {
  static const std::vector<cli::CommandSpec> commands = cli::command_specs();
  Known known;
  for (const cli::GroupSpec& group :
       std::ranges::find(commands, command, &cli::CommandSpec::name)->groups) {
    const std::string_view title =
        std::string_view(group.title).substr(0, group.title.find_first_of(" ,"));
    for (const cli::OptionSpec& option : group.options) {
      std::string keyword = keyword_for(option.long_name());
      // These two belong to --files-from, whose place a list takes.
      if (keyword == "files_from" || keyword == "null") continue;
      if (std::ranges::count(accepted, title) + std::ranges::count(accepted, keyword) > 0)
        known[std::move(keyword)] = &option;
    }
  }
  return known;
}

std::string text_of_value(nb::handle value) {
  const bool is_path = nb::isinstance<nb::str>(value) || nb::isinstance<nb::bytes>(value) ||
                       nb::hasattr(value, "__fspath__");
  const nb::bytes encoded(
      nb::module_::import_("os").attr("fsencode")(is_path ? nb::borrow(value) : nb::str(value)));
  return {encoded.c_str(), encoded.size()};
}

std::vector<std::string> texts_for(const cli::OptionSpec& option, const std::string& keyword,
                                   nb::handle value) {
  if (option.value.empty() != value.is(nb::bool_(true)))
    fail_usage("{}: it takes {}", keyword,
               option.value.empty() ? "True or False" : "a value, and not True");
  if (option.value.empty()) return {""};
  if (!nb::isinstance<nb::list>(value) && !nb::isinstance<nb::tuple>(value))
    return {text_of_value(value)};
  std::vector<std::string> texts;
  for (const nb::handle item : value) texts.push_back(text_of_value(item));
  return option.repeats ? texts : std::vector{join(texts, keyword == "block" ? "x" : ",")};
}

void apply(const cli::OptionSpec& option, const std::string& source, const std::string& text,
           cli::Request& request) try {
  if (text.find('\0') != std::string::npos) throw std::invalid_argument("it holds a NUL");
  with_keyword_errors([&] { option.apply(request, text); });
} catch (const std::invalid_argument& error) {
  fail_usage("{}={}: {}", source, printable(text), error.what());
}

}  // namespace

void with_keyword_errors(const std::function<void()>& work) try {
  work();
} catch (const Error& error) {
  std::vector<std::string> words;
  for (const std::string_view word : split(error.what(), ' '))
    words.push_back(word.starts_with("--") ? keyword_for(word) : std::string(word));
  throw Error(error.kind(), join(words, " "));
}

cli::Request read_keywords(std::string_view command,
                           std::initializer_list<std::string_view> accepted,
                           const nb::dict& keywords) {
  // Each caller has one list, so its first word tells them apart. The GIL guards this.
  static std::map<std::pair<std::string_view, std::string_view>, Known> cache;
  const auto [place, is_new] = cache.try_emplace({command, *accepted.begin()});
  const Known& known = is_new ? place->second = options_of(command, accepted) : place->second;
  cli::Request request;
  for (const auto& [keyword, option] : known) {
    const std::string fallback =
        option->environment.empty() ? "" : from_environment(option->environment.c_str());
    if (!fallback.empty()) apply(*option, option->environment, fallback, request);
  }
  const auto is_given = [](nb::handle value) {
    return !value.is_none() && !value.is(nb::bool_(false));
  };
  for (const auto& [key, value] : keywords) {
    const std::string keyword = nb::str(key).c_str();
    const auto found = known.find(keyword);
    if (!is_given(value) && (found != known.end() || keyword == "out_dir")) continue;
    if (found == known.end()) {
      std::vector<std::string> names;
      for (const auto& each : known) names.push_back(each.first);
      const auto meant = nearest_to(keyword, names);
      fail_usage("{}: there is no such option here; {}", keyword,
                 meant ? "did you mean " + *meant + "?" : "there are " + join(names, ", "));
    }
    const cli::OptionSpec& option = *found->second;
    if (!option.needs.empty() &&
        !is_given(keywords.get(keyword_for(option.needs).c_str(), nb::none())))
      fail_usage("{} has no effect without {}", keyword, keyword_for(option.needs));
    for (const std::string& text : texts_for(option, keyword, value))
      apply(option, keyword, text, request);
  }
  return request;
}

}  // namespace cudakit::python
