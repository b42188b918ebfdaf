#include "array/read.hpp"

#include "array/text/table.hpp"
#include "base/errors.hpp"

namespace cudakit {
namespace {

Array read_raw(InputFile& file, std::optional<DType> dtype) {
  if (!dtype) fail_usage("{}: raw values do not say their type; give --dtype", file.name());
  Buffer values = file.read_rest();
  if (values.size() % size_of(*dtype) != 0) {
    fail("{}: {} bytes are not a whole number of {} values; check --dtype", file.name(),
         values.size(), name_of(*dtype));
  }
  return {*dtype, {values.size() / size_of(*dtype)}, std::move(values)};
}

}  // namespace

ArrayReader::ArrayReader(const std::string& path, const VectorInput& input, ThreadPool& pool,
                         Log& log)
    : format_(input.format.value_or(format_named_by_extension(path))) {
  InputFile file(path);
  if (!input.format && text_of(file.peek(npy_magic.size())) == npy_magic)
    format_ = VectorFormat::npy;
  if (format_ == VectorFormat::npy)
    npy_.emplace(std::move(file));
  else if (format_ == VectorFormat::raw)
    array_ = read_raw(file, input.dtype);
  else {
    const Buffer contents = file.read_rest();
    try {
      text::Table table = text::read_table(contents.span(), input, pool);
      for (const std::string& note : table.notes)
        log.write(LogLevel::info, "note     {}: {}", file.name(), note);
      if (!table.warning.empty())
        log.write(LogLevel::notice, "warning: {}: {}", file.name(), table.warning);
      array_ = std::move(table.array);
    } catch (const Error& error) {
      throw Error(error.kind(), fmt::format("{}: {}", file.name(), error.what()));
    }
  }
}

}  // namespace cudakit
