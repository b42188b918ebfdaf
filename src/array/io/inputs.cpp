#include "array/io/inputs.hpp"

#include <algorithm>
#include <set>

#include "array/io/foreign_formats.hpp"
#include "array/io/npy_header.hpp"
#include "array/text/text_source.hpp"
#include "base/errors.hpp"
#include "base/files/compression.hpp"
#include "base/text/text.hpp"
#include "ops/commands.hpp"

namespace cudakit {
namespace {

/// For all the files together: a slab of text, which is unpacked while the last is parsed.
constexpr std::size_t unpacked_ahead = 4 << 20;

/// Raw values may start with any bytes, so only their name can say that they are compressed.
InputFile open_unpacked(const std::string& path, const VectorInput& input,
                        const std::shared_ptr<TaskQueue>& unpackers) {
  InputFile file(path);
  const bool is_raw = input.format == VectorFormat::raw ||
                      (!input.format && input.dtype && compression_named_by(path) == nullptr &&
                       format_named_by_extension(path) == VectorFormat::raw);
  const Compressor* compression = is_raw ? nullptr : compression_of(file);
  if (compression == nullptr) return file;
  return decompressed(std::move(file), *compression, unpacked_ahead / input.paths.size(),
                      unpackers);
}

VectorFormat format_of(InputFile& file, const std::string& path, const VectorInput& input) {
  if (input.format) return *input.format;
  // A .npy is known first: the longer look would keep it waiting on a slow pipe.
  if (text_of(file.peek(npy_magic.size())) == npy_magic) return VectorFormat::npy;
  const VectorFormat named = format_named_by_extension(path);
  if (named == VectorFormat::raw && input.dtype) return named;
  const ForeignFormat* found =
      foreign_format_of(text_of(file.peek(512)), without_compression(path));
  return found != nullptr ? found->read_as.value_or(named) : named;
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

void refuse_foreign(std::string_view command, InputFile& file, const std::string& path,
                    VectorFormat format, const VectorInput& input) {
  if (input.format == VectorFormat::raw || text_of(file.peek(npy_magic.size())) == npy_magic)
    return;
  const std::string_view start = text_of(file.peek(512));
  const ForeignFormat* foreign = foreign_format_of(start, without_compression(path));
  if (foreign == nullptr || foreign->read_as == format) return;
  if (format == VectorFormat::raw && input.dtype) {
    fail("{}: it starts like {}; if it holds raw values all the same, give @format raw",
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
  const auto needs_a_type = [](VectorFormat format) {
    return format == VectorFormat::raw || format == VectorFormat::text;
  };
  if (input.dtype && std::ranges::none_of(formats, needs_a_type)) {
    fail_usage(
        "@dtype is for generated, raw and text input; a .npy file has its own type, as do tensors");
  }
  if (!input.tensors.empty() && std::ranges::none_of(formats, holds_tensors))
    fail_usage("@tensor is for .npz and .safetensors files, and no input is one");
  if (input.integers && std::ranges::none_of(formats, holds_tensors))
    fail_usage("@integers is for .npz and .safetensors files, and no input is one");
  if (input.generated && input.format) fail_usage("@format is for files, not @n");
}

std::unique_ptr<Source> open_file(InputFile file, VectorFormat format, const VectorInput& input,
                                  Columns columns, const Source* model, ThreadPool& pool,
                                  Log& log) {
  if (format == VectorFormat::npy) return open_npy(std::move(file));
  if (format == VectorFormat::text) {
    file.read_with(pool);
    return text::open_text(std::move(file), input, pool, log, {}, columns, model);
  }
  if (!input.dtype) fail_usage("{}: raw values do not say their type; give @dtype", file.name());
  return open_raw(std::move(file), *input.dtype);
}

}  // namespace

void Inputs::check(const Operation& operation, const VectorInput& input, std::size_t least,
                   std::size_t most) {
  const std::string_view command = operation.command;
  if (input.generated && !input.paths.empty()) {
    fail_usage("{}: give files or @n, not both", command);
  }
  if (input.in_memory &&
      (input.generated || !input.paths.empty() || operation.family != Family::reduce))
    fail_usage("{}: an array with a shape is for statistics, and is their only input", command);
  if (!input.generated && !input.in_memory &&
      (input.paths.size() < least || input.paths.size() > most)) {
    const auto forms = forms_of(command);
    std::string files = forms[0].operands == 2 ? "two files or more" : "one file";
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

Inputs::Inputs(const Operation& operation, const VectorInput& input, std::size_t generated,
               ThreadPool& pool, Log& log)
    : input_(input), generated_(input.generated ? generated : 0), pool_(pool), log_(log) {
  // Several, even on one core, since a pipe keeps its thread waiting.
  const auto unpackers = std::make_shared<TaskQueue>(std::max(pool.threads(), 4U));
  for (const std::string& path : input.paths) {
    formats_.push_back(
        format_of(files_.emplace_back(open_unpacked(path, input, unpackers)), path, input));
    refuse_foreign(operation.command, files_.back(), path, formats_.back(), input);
  }
  refuse_idle_options(input, formats_);
  if (std::ranges::any_of(formats_, holds_tensors)) open_tensor_files();
}

void Inputs::open_tensor_files() {
  for (std::size_t k = 0; k < files_.size(); ++k) {
    InputFile file = std::move(files_[k]);
    if (!holds_tensors(formats_[k]))
      fail("{}: it is one array, and another input is a file of named ones; give files of one kind",
           file.name());
    tensor_files_.push_back(formats_[k] == VectorFormat::npz ? open_npz(std::move(file), log_)
                                                             : open_safetensors(std::move(file)));
  }
  const TensorFile& first = *tensor_files_[0];
  tensor_names_ = first.select(input_.tensors);
  const std::set<std::string> names(tensor_names_.begin(), tensor_names_.end());
  for (const std::unique_ptr<TensorFile>& file : std::span(tensor_files_).subspan(1)) {
    std::set<std::string> missing = names;
    for (const std::string& name : file->select(input_.tensors)) {
      if (missing.erase(name) == 0)
        fail("the names differ: {} has no match in {}; choose arrays with @tensor",
             file->name_of(name), first.name());
    }
    if (!missing.empty())
      fail("the names differ: {} has no match in {}; choose arrays with @tensor",
           first.name_of(*missing.begin()), file->name());
  }
}

Sources Inputs::open(Columns columns) {
  Sources sources;
  for (unsigned k = 0; input_.generated && k < generated_; ++k)
    sources.push_back(open_generated(*input_.generated, k));
  if (input_.in_memory) sources.push_back(open_memory(*input_.in_memory));
  const Source* model = nullptr;  // The first table with a header.
  for (std::size_t k = 0; k < files_.size(); ++k) {
    sources.push_back(
        open_file(std::move(files_[k]), formats_[k], input_, columns, model, pool_, log_));
    if (model == nullptr && sources.back()->has_header()) model = sources.back().get();
  }
  return sources;
}

Sources Inputs::open(const std::string& tensor) const {
  Sources sources;
  for (const std::unique_ptr<TensorFile>& file : tensor_files_)
    sources.push_back(file->open(tensor));
  return sources;
}

}  // namespace cudakit
