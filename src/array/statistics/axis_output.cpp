#include "array/statistics/axis_output.hpp"

#include <algorithm>
#include <utility>

#include "array/text/number_text.hpp"
#include "base/errors.hpp"
#include "base/text/text.hpp"

namespace cudakit {
namespace {

/// Each is a string or two in memory.
constexpr std::uint64_t most_reported = 1 << 22;

DType type_of(const Statistic& statistic, DType elements) {
  const ReductionOp& op = operation_of(statistic);
  if (op.is_an_element) return elements;
  if (op.reduction == Reduction::sum && !is_float(elements))
    return kind_of(elements) == 'u' ? DType::u64 : DType::i64;
  using enum Reduction;
  constexpr std::array whole{argmin, argmax, count, nans, infs};
  return std::ranges::count(whole, op.reduction) > 0 ? DType::i64 : DType::f64;
}

std::string as_cell(const std::string& name, char separator) {
  if (separator == '\t') return printable(inert_name(name));
  std::string quoted = "\"";
  for (const char character : printable(inert_name(name)))
    quoted.append(character == '"' ? 2 : 1, character);
  return quoted + '"';
}

template <class T>
T element_for(const Answer& answer, const Statistic& statistic, std::uint64_t index) {
  if constexpr (std::is_integral_v<T>) {
    if (!answer.is_integer)
      fail("at index {} of the result there are no values, so no {}", index, name_of(statistic));
    if (static_cast<T>(answer.integer) != answer.integer) {
      fail("the {} at index {} overflows {}; as text, with no @output, it has every digit",
           name_of(statistic), index, name_of(dtype_of<T>));
    }
    return static_cast<T>(answer.integer);
  } else {
    return cast<T>(is_nan(answer.real) ? std::nan("")
                                       : answer.real);  // Devices make different NaNs.
  }
}

}  // namespace

AxisOutput::AxisOutput(std::vector<Tensor> arrays, std::vector<Statistic> wanted,
                       const VectorOutput& output, bool labelled, const Options& options)
    : arrays_(std::move(arrays)),
      wanted_(std::move(wanted)),
      labelled_(labelled || arrays_.size() > 1),
      memory_(Store::share_of(options.memory, 2 * wanted_.size())) {
  std::vector<Tensor> results;
  std::uint64_t count = 0;
  for (const Tensor& array : arrays_) {
    for (const Statistic& statistic : wanted_)
      count += results.emplace_back(result_for(array, statistic)).outline.size();
  }
  const VectorFormat format = format_of(output);
  if (output.path.empty()) {
    if (count > most_reported)
      fail_usage("@axis: {} results are too many for a report; give @output", count);
  } else if (holds_tensors(format)) {
    tensors_ = create_tensor_file(output, format, results, {}, options);
  } else if (results.size() == 1 && (format != VectorFormat::text || output.path != "-")) {
    one_array_ = FileSink::open(output, results[0].outline, options.dry_run);
  } else if (format != VectorFormat::text) {
    fail_usage("@output {}: that holds one array, and there are {}; name it .npz", output.path,
               results.size());
  } else if (options.dry_run) {
    check_writable(output.path);
  } else {
    lines_.emplace(output.path, output.permissions);
    if (extension_of(without_compression(output.path)) == ".csv") separator_ = ',';
  }
}

Tensor AxisOutput::result_for(const Tensor& array, const Statistic& statistic) const {
  std::string name = array.name;
  if (name.empty() || wanted_.size() > 1)
    name += fmt::format("{}{}", name.empty() ? "" : ".", name_of(statistic));
  return {name, {type_of(statistic, array.outline.dtype), array.outline.shape}};
}

void AxisOutput::start_array() {
  ++started_;
  waiting_.clear();
  while (waiting_.size() + 1 < wanted_.size()) waiting_.emplace_back(memory_);
  if (!one_array_ && !tensors_ && !lines_) values_.resize(wanted_.size() * array().outline.size());
  start_statistic(wanted_[0]);
}

void AxisOutput::encode(std::uint64_t first, const TileAnswers& answers, EncodedTile& encoded) {
  encoded.resize(wanted_.size());
  for (std::size_t k = 0; k < wanted_.size(); ++k) {
    if (values_.empty()) {
      encode(wanted_[k], first, answers[k], encoded[k]);
      continue;
    }
    std::ranges::transform(answers[k], &values_[k * array().outline.size() + first],
                           [&](const Answer& answer) {
                             return reported_value(wanted_[k], answer, array().outline.dtype);
                           });
  }
}

void AxisOutput::encode(const Statistic& statistic, std::uint64_t first,
                        std::span<const Answer> answers, std::string& bytes) const {
  const DType dtype = type_of(statistic, array().outline.dtype);
  bytes.clear();
  if (lines_) {
    for (const Answer& answer : answers) {
      if (first++ > 0 || labelled_) bytes += separator_;
      bytes += format_answer(answer, dtype);
    }
    return;
  }
  const Buffer elements(answers.size() * size_of(dtype));
  with_type(dtype, [&]<class T>(T) {
    for (std::size_t i = 0; i < answers.size(); ++i)
      elements.as<T>()[i] = element_for<T>(answers[i], statistic, first + i);
  });
  std::string storage;
  bytes =
      text_of(one_array_ ? one_array_->encode(elements.span(), first, storage) : elements.span());
}

void AxisOutput::deliver(const EncodedTile& encoded) {
  write(bytes_of(encoded[0]));
  for (std::size_t k = 1; k < encoded.size(); ++k) waiting_[k - 1].append(bytes_of(encoded[k]));
}

void AxisOutput::start_statistic(const Statistic& statistic) {
  if (tensors_) tensors_->next_array();
  if (!lines_ || !labelled_) return;
  if (arrays_.size() > 1) write(bytes_of(as_cell(array().name, separator_) + separator_));
  write(bytes_of(name_of(statistic)));
}

void AxisOutput::end_statistic() {
  if (lines_) write(bytes_of("\n"));
}

void AxisOutput::write(Bytes bytes) {
  if (one_array_) one_array_->write(bytes);
  if (tensors_) tensors_->write(bytes);
  if (lines_) lines_->write(bytes);
}

std::vector<Value> AxisOutput::finish_array() {
  end_statistic();
  for (std::size_t k = 1; k < wanted_.size(); ++k) {
    start_statistic(wanted_[k]);
    waiting_[k - 1].for_each_part([&](Bytes part) { write(part); });
    end_statistic();
  }
  return std::exchange(values_, {});
}

void AxisOutput::commit() {
  if (one_array_) one_array_->commit(array().outline.size());
  if (tensors_) tensors_->commit();
  if (lines_) lines_->commit();
}

}  // namespace cudakit
