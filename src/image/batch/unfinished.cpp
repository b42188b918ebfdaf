#include "image/batch/unfinished.hpp"

#include <algorithm>
#include <filesystem>

#include "base/files/input_file.hpp"
#include "base/files/output_file.hpp"
#include "base/text/phrase.hpp"
#include "base/text/text.hpp"

namespace cudakit::batch {
namespace {

namespace fs = std::filesystem;

std::string digest(std::string_view text) {
  const Fingerprint print(bytes_of(text));
  return fmt::format("{:08x}{:08x}", print.crc32, print.adler32);
}

std::string prefix_for(const std::string& heading) {
  return "unfinished-" + digest(heading) + "-";
}

std::string list_of(const std::vector<Item>& items) {
  std::string list;
  for (const Item& item : items) list += item.real_output + '\0';
  return list;
}

std::string list_beside(const std::string& journal) {
  return fs::path(journal).replace_extension(".files");
}

}  // namespace

UnfinishedBatch::UnfinishedBatch(const std::string& folder, const std::string& heading,
                                 const std::vector<Item>& items, bool dry_run)
    : journal(path_for(folder, heading, items), heading,
              dry_run ? std::nullopt : std::optional(Shard{})) {
  for (const Item& item : items) files_.insert(item.real_output);
  if (!dry_run) write_file(list_beside(journal.path()), bytes_of(list_of(items)));
}

UnfinishedBatch::UnfinishedBatch(const std::string& path, const std::string& heading, bool dry_run)
    : journal(path, heading, std::nullopt) {
  if (!dry_run) journal.open_for_appending();
  if (!identify_file(list_beside(path))) return;
  const Buffer list = InputFile(list_beside(path)).read_rest();
  for (const std::string_view file : split(text_of(list.span()), '\0')) files_.emplace(file);
}

std::string UnfinishedBatch::path_for(const std::string& folder, const std::string& heading,
                                      const std::vector<Item>& items) {
  return fs::path(folder) / (prefix_for(heading) + digest(list_of(items)) + ".journal");
}

std::vector<std::string> UnfinishedBatch::paths_in(const std::string& folder,
                                                   const std::string& heading) {
  std::vector<std::string> paths;
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator(folder, ignored)) {
    const fs::path& path = entry.path();
    if (path.filename().native().starts_with(prefix_for(heading)) && path.extension() == ".journal")
      paths.push_back(path);
  }
  return paths;
}

bool UnfinishedBatch::is_within(const std::vector<Item>& items) const {
  std::unordered_set<std::string_view> given;
  for (const Item& item : items) given.insert(item.real_output);
  return std::ranges::all_of(files_, [&](const std::string& file) {
    return given.contains(file) || !identify_file(file);
  });
}

void UnfinishedBatch::forget() const {
  if (journal.remove()) unlink(list_beside(journal.path()).c_str());
}

}  // namespace cudakit::batch
