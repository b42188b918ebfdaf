#include "image/batch/writing.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <filesystem>

#include "base/errors.hpp"
#include "base/files/folders.hpp"
#include "base/files/input_file.hpp"
#include "base/files/output_file.hpp"
#include "base/files/permissions.hpp"

namespace cudakit::batch {
namespace {

/// Times are too coarse to show an edit, and editors put them back, so the bytes are compared.
bool has_contents(const std::string& path, Bytes expected) {
  constexpr std::size_t block_size = 256 << 10;
  const auto identity = identify_file(path);
  if (!identity) return false;
  InputFile file(path);
  const Buffer block(std::min(expected.size() + 1, block_size));
  while (const std::size_t size = file.read(block.span())) {
    if (!text_of(expected).starts_with(text_of(block.span().first(size)))) return false;
    expected = expected.subspan(size);
  }
  return expected.empty() && identify_file(path) == identity;
}

void require_unchanged(const Item& item, Bytes original) {
  if (!has_contents(item.real_output, original))
    fail("{}: left as it is, because it was changed or moved after it was read", item.name());
}

/// A run that was stopped may have got this far. Fails if something else is in its place.
bool is_backed_up(const Item& item, Bytes original) {
  std::error_code ignored;
  if (!std::filesystem::exists(std::filesystem::symlink_status(item.backup, ignored))) return false;
  if (has_contents(item.backup, original)) return true;
  fail(
      "{}: left alone, because {} holds another version, and a backup is never overwritten; to "
      "change it "
      "again, move those backups away from the images first",
      item.file.input, item.backup);
}

void back_up(const ImageFiles& request, const Item& item, Bytes original) {
  require_unchanged(item, original);
  const bool is_done = is_backed_up(item, original);
  make_folder(folder_of(item.backup) + backup_mark);
  make_folder(request.backup + '/' + backup_mark);
  if (is_done) return;
  OutputFile file(item.backup, {.permissions = 0600, .seen_absent = true, .may_replace = false});
  // The original may owe its privacy to its folder.
  file.take_permissions_of(item.file.input, hidden_by_folders(item.real_output, item.backup));
  file.write(original);
  file.set_modified(item.modified);
  file.sync();
  file.commit();
  sync_folder_of(item.backup);
}

}  // namespace

void write_output(const ImageFiles& request, const Item& item, Bytes input, const Rope& output,
                  Resumption& resumption) {
  const bool unchanged = output.size() == input.size() && output.parts().size() == 1 &&
                         output.parts()[0].data() == input.data();
  if (request.in_place && unchanged) return;
  const std::size_t last_slash = item.file.output.rfind('/');
  if (!request.out_dir.empty() && last_slash > request.out_dir.size())
    make_folder(item.file.output.substr(0, last_slash));
  OutputFile file(request.in_place ? item.real_output : item.file.output,
                  {item.permissions, item.output_is_new, item.may_replace});
  file.write(output);
  if (request.preserve_times) file.set_modified(item.modified);
  if (request.in_place) {
    // All are on the disk before the original goes, so no crash can lose it or hide that it went.
    if (!item.backup.empty()) back_up(request, item, input);
    file.sync();
    resumption.record(item, input, output);
    require_unchanged(item, input);
  }
  file.commit();
  if (!request.in_place) resumption.record(item, input, output);
}

void check_output(const ImageFiles& request, const Item& item, Bytes input) {
  check_writable(item.file.output, !request.out_dir.empty());
  if (!item.backup.empty() && !is_backed_up(item, input)) check_writable(item.backup, true);
}

}  // namespace cudakit::batch
