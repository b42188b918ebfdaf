#include "api/operands.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "base/machine.hpp"
#include "base/stage.hpp"
#include "base/text.hpp"

namespace cudakit {

Operands::Operands(Run& run, const VectorInput& input, unsigned count)
    : run_(run), input_(input), count_(count) {
  const std::string& command = run.report().command;
  if (input.generated && !input.paths.empty()) {
    fail_usage("{}: give files or --n, not both", command);
  }
  if (!input.generated && input.paths.size() != count) {
    fail_usage(
        "{} takes {}, and got {}", command,
        command == "add" ? "two files, one file and --scalar, or --n N" : "one file or --n N",
        counted(input.paths.size(), "file"));
  }
  if (std::ranges::count(input.paths, "-") > 1)
    fail_usage("{}: stdin (-) can be read only once", command);
}

Array Operands::open() {
  if (input_.generated) outline_ = {input_.generated->dtype, {input_.generated->n}};
  const Stage stage("read", run_.report().timing_ms.read);
  for (const std::string& path : input_.paths) {
    Array next = readers_.emplace_back(path, input_, run_.pool(), run_.log()).outline();
    if (readers_.size() > 1) {
      if (next.shape != outline_.shape) {
        fail("the shapes differ: {} is {} and {} is {}", input_.paths[0],
             format_shape(outline_.shape), path, format_shape(next.shape));
      }
      next.dtype = promote(outline_.dtype, next.dtype);
    }
    outline_ = std::move(next);
  }
  refuse_idle_options();
  run_.report().vector = {outline_.size(), name_of(outline_.dtype), outline_.shape, input_.paths};
  return {outline_.dtype, outline_.shape};
}

void Operands::refuse_idle_options() const {
  const auto count = [&](VectorFormat format) {
    return std::ranges::count(readers_, format, &ArrayReader::format);
  };
  if (input_.text != TextOptions{} && count(VectorFormat::text) == 0) {
    fail_usage("--column and the other table options are for text files, and no input is one");
  }
  if (input_.dtype && count(VectorFormat::npy) == std::ssize(readers_)) {
    fail_usage("--dtype is for generated, raw and text input; a .npy file has its own type");
  }
  if (input_.generated && (input_.format || input_.skip_nan))
    fail_usage("--format and --skip-nan are for files, not --n");
  if (input_.skip_nan && run_.report().command != "reduce") fail_usage("--skip-nan is for reduce");
}

void Operands::choose_device(unsigned arrays) {
  const double each =
      static_cast<double>(outline_.size()) * static_cast<double>(size_of(outline_.dtype));
  run_.choose_device(
      input_.generated ? Preference{true, "--n was given"}
                       : preference_in_memory(outline_.size() * size_of(outline_.dtype) * arrays));
  if (run_.options().dry_run) return;
  if (input_.generated && run_.gpu() != nullptr) {
    // The GPU makes its own input, so the host holds only a result.
    if (arrays == count_ && each < static_cast<double>(run_.gpu()->properties().memory_bytes))
      return;
    arrays = 1;
  }
  require_memory(each * arrays, input_.generated ? fmt::format("--n {}", outline_.size())
                                                 : join(input_.paths, " and "));
}

Operand Operands::load(unsigned k) {
  if (input_.generated) return {nullptr, generator_for(*input_.generated, k)};
  const Stage stage("read", run_.report().timing_ms.read);
  Array& array = loaded_.emplace_back(readers_[k].read());
  run_.log().write(LogLevel::detail, "read {}: {} {}", input_.paths[k], name_of(array.dtype),
                   format_shape(array.shape));
  convert(array, outline_.dtype);
  if (input_.skip_nan) remove_nans(array);
  return {array.values.data()};
}

}  // namespace cudakit
