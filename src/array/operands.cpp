#include "array/operands.hpp"

#include <algorithm>

#include "array/foreign_formats.hpp"
#include "array/npy_header.hpp"
#include "array/promotion.hpp"
#include "array/text/text_source.hpp"
#include "base/errors.hpp"
#include "base/text/text.hpp"
#include "ops/commands.hpp"

namespace cudakit {
namespace {

VectorFormat format_of(InputFile& file, const std::string& path, const VectorInput& input) {
  if (input.format) return *input.format;
  return text_of(file.peek(npy_magic.size())) == npy_magic ? VectorFormat::npy
                                                           : format_named_by_extension(path);
}

std::string how_to_unpack(std::string_view compressor, std::string_view command,
                          const std::string& path, const VectorInput& input) {
  if (path == "-") return fmt::format("pipe it through {} -dc first", compressor);
  const std::string unpack = fmt::format("{} -dc < {}", compressor, shell_quoted(path));
  // A pipe has no name to say that it is raw.
  const bool raw = format_named_by_extension(path.substr(0, path.rfind('.'))) == VectorFormat::raw;
  const std::string format = raw ? phrase(" @format raw") : "";
  if (input.paths.size() > 1) return fmt::format("in its place, give <({}){}", unpack, format);
  return fmt::format("unpack it into a pipe: {} | cudakit {} -{}", unpack, command, format);
}

/// Raw values may start with any bytes, so there a magic number is only a doubt.
void refuse_foreign(std::string_view command, InputFile& file, const std::string& path,
                    VectorFormat format, const VectorInput& input, Log& log) {
  // A .npy is let through first: the longer look would keep it waiting on a slow pipe.
  if (input.format == VectorFormat::raw || text_of(file.peek(npy_magic.size())) == npy_magic)
    return;
  const std::string_view start = text_of(file.peek(512));
  const ForeignFormat* foreign = foreign_format_of(start, path);
  if (foreign == nullptr) return;
  if (format == VectorFormat::raw && input.dtype) {
    return log.write(LogLevel::warning, "{}: it starts like {}, and is read as raw values",
                     file.name(), foreign->name);
  }
  fail("{}: it is {}, which cudakit cannot read; {}", file.name(), foreign->name,
       foreign->compressor.empty() ? "export the numbers as CSV or .npy"
                                   : how_to_unpack(foreign->compressor, command, path, input));
}

void refuse_idle_options(const VectorInput& input, const std::vector<VectorFormat>& formats) {
  if (input.text != TextOptions{} && std::ranges::count(formats, VectorFormat::text) == 0) {
    fail_usage("@column and the other table options are for text files, and no input is one");
  }
  if (input.dtype && std::ranges::count(formats, VectorFormat::npy) == std::ssize(formats)) {
    fail_usage("@dtype is for generated, raw and text input; a .npy file has its own type");
  }
  if (input.generated && input.format) fail_usage("@format is for files, not @n");
}

std::unique_ptr<Source> open_file(InputFile file, VectorFormat format, const VectorInput& input,
                                  ThreadPool& pool, Log& log) {
  if (format == VectorFormat::npy) return open_npy(std::move(file), log);
  if (format == VectorFormat::text) return text::open_text(std::move(file), input, pool, log);
  if (!input.dtype) fail_usage("{}: raw values do not say their type; give @dtype", file.name());
  return open_raw(std::move(file), *input.dtype, log);
}

}  // namespace

void Operands::check(const Operation& operation, const VectorInput& input) {
  const std::string_view command = operation.command;
  if (input.generated && !input.paths.empty()) {
    fail_usage("{}: give files or @n, not both", command);
  }
  if (!input.generated && input.paths.size() != operation.operands) {
    const auto forms = forms_of(command);
    std::string files = forms[0].operands == 2 ? "two files" : "one file";
    if (forms.size() > 1) files += fmt::format(", one file and --{},", forms[1].scalar.name);
    fail_usage("{} takes {} or @n N, and got {}", command, files,
               counted(input.paths.size(), "file"));
  }
  if (std::ranges::count(input.paths, "-") > 1) {
    fail_usage("{}: stdin (-) can be read only once", command);
  }
  if (input.skip_nan && operation.family != Family::reduce) fail_usage("@skip_nan is for reduce");
  if ((input.generated ? input.generated->dtype : input.dtype) == DType::boolean) {
    fail_usage("@dtype: booleans come only from .npy files; use u8");
  }
}

Operands::Operands(const Operation& operation, const VectorInput& input, ThreadPool& pool, Log& log)
    : pool_(pool) {
  std::vector<InputFile> files;
  std::vector<VectorFormat> formats;
  formats.reserve(operation.operands);
  for (const std::string& path : input.paths) {
    formats.push_back(format_of(files.emplace_back(path), path, input));
    refuse_foreign(operation.command, files.back(), path, formats.back(), input, log);
  }
  refuse_idle_options(input, formats);
  for (unsigned k = 0; k < operation.operands; ++k) {
    sources_.push_back(input.generated
                           ? open_generated(*input.generated, k)
                           : open_file(std::move(files[k]), formats[k], input, pool, log));
  }

  const Outline first = sources_.front()->outline();
  const Outline last = sources_.back()->outline();
  if (!may_share_shape(first, last)) {
    fail("the shapes differ: {} is {} and {} is {}", sources_[0]->name(), format_shape(first),
         sources_[1]->name(), format_shape(last));
  }
  outline_ = first.open_ended ? last : first;
  outline_.dtype = promote(first.dtype, last.dtype);
  if (first.fortran_order != last.fortran_order) use_c_order();
}

void Operands::use_c_order() {
  outline_.fortran_order = false;
  for (std::unique_ptr<Source>& source : sources_) {
    if (source->outline().fortran_order) source = in_c_order(std::move(source), pool_);
  }
}

void Operands::measure() {
  constexpr std::size_t step = 1 << 17;
  const Buffer discarded(step * sizeof(double));
  std::vector<std::uint64_t> lengths;
  for (const std::unique_ptr<Source>& source : sources_) {
    const bool open_ended = source->outline().open_ended;
    std::uint64_t n = open_ended ? 0 : source->outline().size();
    for (std::size_t found = step; open_ended && found == step; n += found) {
      found = source->read(n, step, discarded.data());
    }
    lengths.push_back(n);
  }
  require_same_length(lengths.front(), lengths.back());
  outline_ = outline_.closed(lengths[0]);
}

void Operands::require_same_length(std::uint64_t first, std::uint64_t second) const {
  if (first == second) return;
  const std::size_t shorter = first < second ? 0 : 1;
  fail("the shapes differ: {} ends after {}, and {} goes on", sources_[shorter]->name(),
       counted(std::min(first, second), "value"), sources_[1 - shorter]->name());
}

}  // namespace cudakit
