#include "image/batch/destination.hpp"

#include <algorithm>
#include <filesystem>

#include "base/errors.hpp"
#include "base/text/text.hpp"

namespace cudakit::batch {
namespace {

void check_destination(const ImageFiles& request) {
  const int destinations = (request.output.empty() ? 0 : 1) + (request.out_dir.empty() ? 0 : 1) +
                           (request.in_place ? 1 : 0);
  if (request.sink) {
    if (destinations > 0 || !request.suffix.empty() || !request.journal.empty() ||
        !request.backup.empty() || request.skip_existing)
      fail_usage("a sink takes every result, so no option can name a file to write or to keep");
    return;
  }
  if (!request.buffers.empty())
    fail_usage("buffers have no place on the disk, so they need a sink");
  if (destinations > 1 || (destinations == 0 && request.suffix.empty())) {
    fail_usage(
        "brighten-image needs {}one of @output FILE, @out_dir DIR and @in_place{}; every bare name "
        "is an input",
        destinations > 1 ? "just " : "", destinations > 1 ? "" : phrase(", or a @suffix"));
  }
  if (request.output.empty() && std::ranges::count(request.inputs, "-") > 0) {
    fail_usage("stdin (-) has no name to write to; use @output FILE or @output -");
  }
  std::error_code ignored;
  if (request.output.ends_with('/') ||
      (request.output != "-" && std::filesystem::is_directory(request.output, ignored))) {
    fail_usage("@output {}: that is a folder; use @out_dir", request.output);
  }
  if (!request.backup.empty() && !request.in_place)
    fail_usage("@backup is for @in_place; no other output replaces an original");
  if (request.in_place && !request.out_format.empty())
    fail_usage(
        "@out_format gives files new names, which @in_place cannot; use @out_dir or @suffix");
  if (!request.suffix.empty() && (request.in_place || !request.output.empty()))
    fail_usage("@suffix names the outputs, so it goes alone or with @out_dir");
}

void check_resuming(const ImageFiles& request) {
  if (request.in_place && request.skip_existing) {
    fail_usage("@skip_existing would skip every file of @in_place; resume with @journal FILE");
  }
  if (request.in_place && request.shard.count > 1 && request.journal.empty()) {
    fail_usage(
        "@in_place with @shard needs one @journal FILE for all the shards, or running them again "
        "would brighten files twice");
  }
  if (request.overwrite && request.skip_existing)
    fail_usage("@overwrite and @skip_existing exclude each other");
  if (!request.journal.empty() && (request.output == "-" || request.journal == "-")) {
    fail_usage("@journal needs files, not stdin or stdout");
  }
}

}  // namespace

void check_request(const ImageFiles& request, Purpose purpose) {
  if (purpose == Purpose::brighten) {
    check_destination(request);
    check_resuming(request);
  }
  if (request.suffix.find_first_of(std::string_view("/\0", 2)) != std::string::npos)
    fail_usage("@suffix {}: it is part of a file's name, so it cannot hold a /", request.suffix);
  if (request.shard.index < 1 || request.shard.index > request.shard.count) {
    fail_usage("@shard {}/{}: K counts from 1 to N", request.shard.index, request.shard.count);
  }
  if (const int quality = request.encoding.quality.value_or(1); quality < 1 || quality > 100) {
    fail_usage("@quality {}: it must be from 1 to 100", quality);
  }
}

const ImageFormat* target_of(const ImageFiles& request) {
  const ImageFormat* by_name = target_format(request.output);
  if (request.out_format.empty()) return by_name;
  const ImageFormat* asked = &target_called(request.out_format);
  if (by_name != nullptr && by_name != asked) {
    fail_usage("@out_format {}: but @output {} is the name of a {} file", request.out_format,
               request.output, by_name->name);
  }
  return asked;
}

std::string output_for(const ImageFiles& request, const ImageFormat* target, const Found& input) {
  if (!request.output.empty()) return request.output;
  std::string path = request.out_dir.empty() ? input.path : path_under(request.out_dir, input);
  const std::size_t stem = path.size() - extension_of(path).size();
  if (target != nullptr && format_named_by(path) != target)
    path.replace(stem, std::string::npos, target->extensions[0]);
  return path.insert(stem, request.suffix);
}

std::string path_under(const std::string& folder, const Found& input) {
  return folder + (folder.ends_with('/') ? "" : "/") + input.path.substr(input.name_start);
}

}  // namespace cudakit::batch
