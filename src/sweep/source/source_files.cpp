#include "sweep/source/source_files.hpp"

#include <algorithm>
#include <filesystem>

#include "base/errors.hpp"
#include "base/files/input_file.hpp"

namespace cudakit::sweep {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t most_combinations = 1024;
/// Further headers are a library's. They are compiled, but not read here.
constexpr std::size_t most_files = 4096;

SourceFile read_source(const std::string& path) {
  const Buffer file = InputFile(path).read_at_most(16 << 20);
  const std::string_view text = text_of(file.span());
  const std::size_t mark = text.starts_with("\xef\xbb\xbf") ? 3 : 0;
  return {path, std::string(text.substr(mark)), std::string(text.substr(0, mark))};
}

template <class T>
void append(std::vector<T>& list, const std::vector<T>& more) {
  list.insert(list.end(), more.begin(), more.end());
}

}  // namespace

bool SourceFile::holds(std::string_view place) const {
  return std::less_equal()(text.data(), place.data()) &&
         std::less_equal()(place.data(), text.data() + text.size());
}

std::size_t SourceFile::line_of(std::string_view place) const {
  const std::string_view before(text.data(), static_cast<std::size_t>(place.data() - text.data()));
  return 1 + static_cast<std::size_t>(std::ranges::count(before, '\n'));
}

std::vector<const SourceFile*> SourceFile::with_headers() const {
  std::vector files{this};
  for (std::size_t k = 0; k < files.size(); ++k) {
    for (const auto& [spelling, header] : files[k]->headers) {
      if (std::ranges::count(files, header) == 0) files.push_back(header);
    }
  }
  return files;
}

SourceOutline SourceFile::whole_outline() const {
  SourceOutline whole = outline;
  for (const SourceFile* header : with_headers()) {
    if (header == this) continue;
    append(whole.kernels, header->outline.kernels);
    append(whole.definitions, header->outline.definitions);
    append(whole.constants, header->outline.constants);
    append(whole.unset_constants, header->outline.unset_constants);
  }
  return whole;
}

SourceFiles::SourceFiles(const SweepRequest& request) {
  for (const std::string& folder : request.kernel.include_folders) {
    if (std::error_code ignored; !fs::is_directory(folder, ignored))
      fail("@include {}: there is no such folder", folder);
  }
  if (request.subject.empty()) return;
  named_.push_back(&open(request.subject));
  for (const std::string& path : request.kernel.more_sources) {
    if (const SourceFile& file = open(path); std::ranges::count(named_, &file) == 0)
      named_.push_back(&file);
  }
  // The list grows on the way.
  for (std::size_t k = 0; k < files_.size() && files_.size() < most_files; ++k)
    follow_includes(files_[k], request.kernel.include_folders);
}

const SourceFile& SourceFiles::open(const std::string& path) {
  std::error_code unknown;
  const std::string real = fs::canonical(path, unknown);
  const SourceFile*& known = by_real_path_[unknown ? path : real];
  if (known != nullptr) return *known;
  SourceFile& file = files_.emplace_back(read_source(path));
  file.lexed = lex(file.text);
  file.outline = outline_source(file.lexed);
  known = &file;
  return file;
}

void SourceFiles::follow_includes(SourceFile& file, const std::vector<std::string>& folders) {
  std::vector<fs::path> places{fs::path(file.path).parent_path()};
  places.insert(places.end(), folders.begin(), folders.end());
  for (const SourceFile* each : named_) places.push_back(fs::path(each->path).parent_path());
  for (const std::string_view spelling : file.lexed.includes) {
    if (spelling.size() < 3 || is_identifier(spelling.substr(0, 1))) continue;
    const std::string_view name = spelling.substr(1, spelling.size() - 2);
    const auto place = std::find_if(
        places.begin() + (spelling[0] == '<' ? 1 : 0), places.end(),
        [&](const fs::path& folder) { return identify_file(folder / name).has_value(); });
    if (place != places.end()) file.headers.emplace_back(spelling, &open(*place / name));
  }
}

std::vector<Definition> SourceFiles::definitions() const {
  std::vector<Definition> all;
  for (const SourceFile& file : files_) append(all, file.outline.definitions);
  return all;
}

std::string SourceFiles::describe_place(std::string_view place) const {
  const auto file =
      std::ranges::find_if(files_, [&](const SourceFile& each) { return each.holds(place); });
  return fmt::format("{} line {}", fs::path(file->path).filename().string(), file->line_of(place));
}

std::vector<Combination> combine(const std::vector<MacroValues>& axes) {
  std::vector<Combination> combinations(1);
  for (const MacroValues& axis : axes) {
    if (std::ranges::count(axes, axis.name, &MacroValues::name) > 1)
      fail_usage("@define {}: give its values together, as V1,V2", axis.name);
    if (combinations.size() * axis.values.size() > most_combinations)
      fail_usage("@define: the limit is {} combinations", most_combinations);
    std::vector<Combination> wider;
    for (const auto& [name, settings] : combinations) {
      for (const std::string& value : axis.values) {
        wider.push_back(
            {fmt::format("{}{}{}={}", name, name.empty() ? "" : " ", axis.name, value), settings});
        wider.back().settings.push_back({axis.name, value});
      }
    }
    combinations = std::move(wider);
  }
  return combinations;
}

}  // namespace cudakit::sweep
