#include "cli/help.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text/text.hpp"

namespace cudakit::cli {
namespace {

std::string heading(const std::string& title, Style style) {
  return "\n" + style.paint(title + ":", Ink::bold) + "\n";
}

std::string entry(const std::string& name, std::string_view help, Style style) {
  constexpr std::size_t column = 27;
  std::string text = "  " + style.paint(name, Ink::cyan);
  std::size_t used = std::min(name.size(), column - 1);
  for (const std::string_view line : split(help, '\n')) {
    text += fmt::format("{:{}}{}\n", "", column - used, line);
    if (line.end() != help.end()) text += "  ";
    used = 0;
  }
  return text;
}

}  // namespace

std::string format_help(const std::vector<CommandSpec>& commands, Style style) {
  std::string text = fmt::format("{}.\n{}  cudakit COMMAND [OPTIONS]\n{}", program_summary,
                                 heading("Usage", style), heading("Commands", style));
  for (const CommandSpec& command : commands) text += entry(command.name, command.summary, style);
  text += heading("Options", style) +
          entry("-h, --help", "Show this, or after a command its options", style) +
          entry("--version", "Show the version, and the GPUs and formats it is built for", style);
  text +=
      heading("Formats", style) +
      entry("vectors", ".npy, .npz, .safetensors, raw (.bin), CSV and other text", style) +
      entry("images", "PNG, JPEG, TIFF, WebP, PNM (PGM, PPM), BMP, TGA; reads HEIC, AVIF", style);
  text += heading("Exit codes", style);
  for (std::size_t code = 0; code < exit_codes.size(); ++code)
    text += entry(std::to_string(code), exit_codes[code], style);
  text += heading("Examples", style);
  for (const CommandSpec& command : commands) text += "  cudakit " + command.examples[0] + "\n";
  return text;
}

std::string format_help(const CommandSpec& command, Style style) {
  std::string text = fmt::format("{}.\n{}  cudakit {} {}\n", command.summary,
                                 heading("Usage", style), command.name, command.usage);
  if (!command.inputs.empty()) text += "  " + command.inputs + "\n";
  for (const GroupSpec& group : command.groups) {
    text += heading(group.title, style);
    for (const OptionSpec& option : group.options)
      text += entry(option.synopsis(), option.help, style);
  }
  text += heading("Exit codes", style) +
          "  0 done, 1 bad input or output, 2 wrong usage, 3 no usable GPU, 4 wrong result or "
          "regression\n";
  text += heading("Examples", style);
  for (const std::string& example : command.examples) text += "  cudakit " + example + "\n";
  return text;
}

}  // namespace cudakit::cli
