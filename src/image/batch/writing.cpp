#include "image/batch/writing.hpp"

#include <algorithm>
#include <filesystem>

#include "base/errors.hpp"
#include "base/files/folders.hpp"
#include "base/files/input_file.hpp"
#include "base/files/output_file.hpp"

namespace cudakit::batch {
namespace {

void back_up(const Item& item, Bytes original) {
  std::error_code ignored;
  if (std::filesystem::exists(std::filesystem::symlink_status(item.backup, ignored))) {
    // A run that was stopped may have got this far.
    if (std::filesystem::file_size(item.backup, ignored) == original.size() &&
        std::ranges::equal(InputFile(item.backup).read_rest().span(), original))
      return;
    fail(
        "{}: left alone, because {} holds another version, and a backup is never overwritten; "
        "choose another @backup folder",
        item.file.input, item.backup);
  }
  make_folder(folder_of(item.backup));
  OutputFile file(item.backup, true);
  file.take_permissions_of(item.file.input);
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
  OutputFile file(item.file.output, item.output_is_new);
  file.write(output);
  if (request.preserve_times) file.set_modified(item.modified);
  if (request.in_place) {
    // All are on the disk before the original goes, so no crash can lose it or hide that it went.
    if (!item.backup.empty()) back_up(item, input);
    file.sync();
    resumption.record(item, input, output);
  }
  file.commit();
  if (!request.in_place) resumption.record(item, input, output);
}

void check_output(const ImageFiles& request, const Item& item) {
  check_writable(item.file.output, !request.out_dir.empty());
  if (!item.backup.empty() && !identify_file(item.backup)) check_writable(item.backup, true);
}

}  // namespace cudakit::batch
