// Run by the build. Usage: cudakit_generate FOLDER
#include <filesystem>

#include "base/files/output_file.hpp"
#include "cli/generate/formats.hpp"

int main(int count, char** arguments) {
  using namespace cudakit;
  const std::filesystem::path folder = count > 1 ? arguments[1] : ".";
  std::filesystem::create_directories(folder);
  const cli::Commands commands = cli::command_specs();
  write_file(folder / "cudakit.1", bytes_of(man_page(commands)));
  write_file(folder / "cudakit.bash", bytes_of(bash_completion(commands)));
  write_file(folder / "cudakit.zsh", bytes_of(zsh_completion(commands)));
  write_file(folder / "cudakit.fish", bytes_of(fish_completion(commands)));
}
