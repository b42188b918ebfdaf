// cudakit._native: each function reads its arguments, makes one call of the library without the
// GIL, and gives back its result and its warnings. cudakit/__init__.py is what users see.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <charconv>
#include <thread>

#include "api/elementwise_arithmetic.hpp"
#include "array/outline.hpp"
#include "arrays.hpp"
#include "base/errors.hpp"
#include "cli/commands/commands.hpp"
#include "cli/version.hpp"
#include "gpu/gpu.hpp"
#include "keywords.hpp"
#include "report/json.hpp"

namespace cudakit::python {
namespace {

/// Never destroyed: its threads may be gone by the time that Python ends, as they are after a fork.
Session* session = new Session;

nb::object in_package(const char* name) {
  return nb::module_::import_("cudakit").attr(name);
}

/// A name need not be UTF-8.
nb::object text_for_python(const std::string& text) {
  return nb::steal(PyUnicode_DecodeFSDefaultAndSize(text.data(), std::ssize(text)));
}

template <class Call>
Report call(cli::Request& request, const Call& library) {
  const std::shared_ptr<void> callers_device = gpu::keep_current_device();
  request.options.session = session;
  Report report;
  {
    const nb::gil_scoped_release others_may_run;
    report = library(request.options);
  }
  for (const std::string& warning : report.warnings) in_package("_warn")(text_for_python(warning));
  if (!report.verified.value_or(true)) fail("verification failed: {}", report.mismatch);
  return report;
}

void check_beside(const Array& first, const Array& other, std::string_view name) {
  if (other.shape != first.shape)
    fail("the shapes differ: a is {}, and {} is {}", format_shape({first.dtype, first.shape}), name,
         format_shape({other.dtype, other.shape}));
  if (other.gpu == first.gpu) return;
  const auto place = [](const Array& array) {
    return array.gpu ? fmt::format("GPU {}", *array.gpu) : "the CPU";
  };
  fail_usage("the devices differ: a is on {}, and {} on {}", place(first), name, place(other));
}

void refuse_overlap(const Array& in, const Array& out) {
  const std::span a = in.bytes();
  const std::span b = out.bytes();
  if (a.data() < b.data() + b.size() && b.data() < a.data() + a.size() &&
      (a.data() != b.data() || a.size() != b.size()))
    fail_usage("out overlaps a part of an input; it may be that input, or apart from it");
}

/// `b` is None where the keywords have the number.
Array elementwise(const std::string& command, nb::handle a, nb::handle b, nb::handle out,
                  const nb::dict& keywords) {
  cli::Request request = read_keywords(
      command == "add" ? "add" : "scale",
      {"overflow", "scalar", "factor", "device", "block", "grid", "kernel", "threads", "verify"},
      keywords);
  std::vector inputs{Array::of(a, "a")};
  if (!request.scalar) inputs.push_back(Array::of(b, "b"));
  const ElementOp op = command == "scale"
                           ? ElementOp::scale
                           : (request.scalar ? ElementOp::add_scalar : ElementOp::add);
  const Scalar scalar = request.scalar.value_or(Scalar());
  check_beside(inputs[0], inputs.back(), "b");
  const std::array types{inputs[0].dtype, inputs.back().dtype};
  const DType dtype =
      Arithmetic({op, scalar}, std::span(types).first(inputs.size()), request.options.overflow)
          .result();
  const std::shared_ptr<void> callers_device = gpu::keep_current_device();
  const Array result = out.is_none() ? Array::allocate(dtype, inputs[0].shape, inputs[0].gpu)
                                     : Array::of(out, "out", true);
  check_beside(inputs[0], result, "out");
  for (const Array& input : inputs) refuse_overlap(input, result);
  call(request, [&](const Options& options) {
    if (op == ElementOp::add)
      return add(inputs[0].input(), inputs[1].input(), result.elements(), options);
    return op == ElementOp::scale ? scale(inputs[0].input(), scalar, result.elements(), options)
                                  : add(inputs[0].input(), scalar, result.elements(), options);
  });
  return result;
}

/// Floats are f64. Integers are i64, or u64 where one needs that.
Array array_of(std::span<const Value> values, const Shape& shape) {
  const bool is_whole = !values.empty() && std::ranges::all_of(values, &Value::is_integer);
  const bool is_large =
      std::ranges::any_of(values, [](const Value& value) { return value.number >= 0x1p63; });
  const Array array = Array::allocate(is_whole ? (is_large ? DType::u64 : DType::i64) : DType::f64,
                                      shape, std::nullopt);
  with_type(array.dtype, [&]<class T>(T) {
    T* next = reinterpret_cast<T*>(array.data.get());
    for (const Value& value : values) {
      if constexpr (std::is_same_v<T, double>) {
        *next++ = value.number;
      } else if constexpr (std::is_integral_v<T>) {
        if (std::from_chars(value.text.data(), value.text.data() + value.text.size(), *next++).ec !=
            std::errc())
          fail("a {} along that axis is {}, which 64 bits cannot hold", value.name, value.text);
      }
    }
  });
  return array;
}

nb::dict statistics_of(nb::handle a, const nb::dict& keywords) {
  cli::Request request = read_keywords(
      "reduce",
      {"op", "axis", "ddof", "skip_nan", "device", "block", "grid", "kernel", "threads", "verify"},
      keywords);
  const Array array = Array::of(a, "a");
  const Statistics& wanted = request.statistics;
  const VectorResult result = call(request, [&](const Options& options) {
                                if (wanted.axes.empty() && !request.vectors.skip_nan)
                                  return statistics(array.input(), wanted, options);
                                request.vectors.in_memory = {array.input(), array.shape};
                                return statistics(request.vectors, wanted, {}, options);
                              }).vector.value_or(VectorResult{});
  nb::dict named;
  if (!result.reduced_shape) {
    for (const Value& value : result.values)
      named[value.name.c_str()] = value.is_integer
                                      ? nb::object(nb::int_(nb::str(value.text.c_str())))
                                      : nb::float_(value.number);
    return named;
  }
  const std::size_t each = Outline{array.dtype, *result.reduced_shape}.size();
  std::span<const Value> rest = result.values;
  for (const Statistic& statistic : wanted.wanted) {
    const std::string name(name_of(statistic));
    if (named.contains(name.c_str())) continue;
    named[name.c_str()] = array_of(rest.first(each), *result.reduced_shape);
    rest = rest.subspan(each);
  }
  return named;
}

template <class Sample>
Report brighten_samples(const Array& in, const Array& out, const Correction& correction,
                        const Options& options) {
  const ImageShape shape{static_cast<std::uint32_t>(in.shape[1]),
                         static_cast<std::uint32_t>(in.shape[0]),
                         in.shape.size() == 3 ? static_cast<unsigned>(in.shape[2]) : 1};
  const std::span samples(reinterpret_cast<const Sample*>(in.data.get()), in.size());
  const auto* fixed = std::get_if<Adjustment>(&correction);
  const Report measured =
      fixed != nullptr ? Report() : measure(samples, shape, correction, options);
  const Adjustment adjustment =
      fixed != nullptr
          ? *fixed
          : measured.image.value_or(ImageResult()).tone.value_or(ToneReport()).adjustment;
  Report report = brighten(samples, {reinterpret_cast<Sample*>(out.data.get()), out.size()}, shape,
                           adjustment, options);
  report.warnings.insert(report.warnings.begin(), measured.warnings.begin(),
                         measured.warnings.end());
  return report;
}

Array brighten_array(nb::handle image, const nb::dict& keywords) {
  cli::Request request = read_keywords(
      "brighten-image",
      {"Adjustment", "Or", "device", "block", "grid", "kernel", "threads", "verify"}, keywords);
  with_keyword_errors([&] { cli::complete_correction(request); });
  const Array given = Array::of(image, "the image");
  const Shape& shape = given.shape;
  if (given.dtype != DType::u8 && given.dtype != DType::u16)
    fail_usage("the image has the type {}, and must have u8 or u16", name_of(given.dtype));
  if (shape.size() < 2 || shape.size() > 3 || (shape.size() == 3 && shape[2] > 4) ||
      std::max(shape[0], shape[1]) > INT32_MAX)
    fail_usage("the image has the shape {}, and must be height x width, or that x 1 to 4 channels",
               format_shape({given.dtype, shape}));
  Array result = Array::allocate(given.dtype, shape, std::nullopt);
  call(request, [&](const Options& options) {
    const auto work =
        given.dtype == DType::u8 ? brighten_samples<std::uint8_t> : brighten_samples<std::uint16_t>;
    Report report = work(given.copy_to(std::nullopt), result,
                         request.correction.value_or(cli::default_adjustment), options);
    result = result.copy_to(given.gpu);
    return report;
  });
  return result;
}

nb::bytes brighten_files(const std::vector<nb::bytes>& paths, const nb::dict& keywords) {
  cli::Request request = read_keywords(
      "brighten-image", {"Output", "Adjustment", "Or", "Delivery", "Batches", "Encoding", "Device"},
      keywords);
  with_keyword_errors([&] { cli::complete_correction(request); });
  ImageFiles& files = request.images;
  for (const nb::bytes& path : paths) files.inputs.emplace_back(path.c_str(), path.size());
  files.output = request.output;

  // Only the caller's thread sees Ctrl-C. The batch then stops as the command's does.
  std::stop_source stop;
  std::optional<nb::python_error> interruption;
  request.options.stop = stop.get_token();
  request.options.progress = [&, caller = std::this_thread::get_id()](const Progress&) {
    if (std::this_thread::get_id() != caller || stop.stop_requested()) return;
    const nb::gil_scoped_acquire python;
    if (PyErr_CheckSignals() == 0) return;
    interruption.emplace();
    stop.request_stop();
  };
  const Report report = call(request, [&](const Options& options) {
    if (request.stats || !request.preview.empty()) return cli::look_at_images(request);
    return correct(files, request.correction.value_or(cli::default_adjustment), options);
  });
  if (interruption) throw std::move(*interruption);
  const std::string json = to_json(report, "", false);
  return nb::bytes(json.data(), json.size());
}

/// Each input is a name, with a file's contents or None.
std::vector<Array> decode_all(
    const std::vector<std::pair<nb::bytes, std::optional<nb::bytes>>>& given,
    const nb::dict& keywords) {
  cli::Request request =
      read_keywords("brighten-image", {"max_pixels", "device", "threads", "memory"}, keywords);
  std::vector<ImageInput> inputs;
  for (const auto& [name, contents] : given) {
    std::string text(name.c_str(), name.size());
    if (contents) {
      inputs.emplace_back(ImageBuffer{
          std::move(text), {static_cast<const std::uint8_t*>(contents->data()), contents->size()}});
    } else {
      inputs.emplace_back(std::move(text));
    }
  }
  std::vector<DecodedImage> images;
  const Report report = call(request, [&](const Options& options) {
    return decode(inputs, images, options, request.images.encoding.max_pixels);
  });
  std::vector<Array> arrays;
  arrays.reserve(images.size());
  for (const auto& [shape, depth, samples] : images)
    arrays.push_back({samples,
                      depth == 8 ? DType::u8 : DType::u16,
                      {shape.height, shape.width, shape.channels},
                      report.device.value_or(DeviceReport()).index});
  return arrays;
}

void translate(const std::exception_ptr& thrown, void* /*unused*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    PyErr_SetObject(in_package("Error").ptr(), text_for_python(error.what()).ptr());
  }
}

void define(nb::module_& module) {
  nb::register_exception_translator(translate);
  nb::class_<Array>(module, "Array")
      .def_prop_ro("shape", [](const Array& array) { return nb::tuple(nb::cast(array.shape)); })
      .def_prop_ro("dtype", [](const Array& array) { return std::string(name_of(array.dtype)); })
      .def_prop_ro(
          "device",
          [](const Array& array) { return array.gpu ? fmt::format("cuda:{}", *array.gpu) : "cpu"; })
      .def("exported", &Array::exported);
  module.attr("version") = cli::version_number();
  module.def("elementwise", elementwise, nb::arg(), nb::arg().none(), nb::arg().none(),
             nb::arg().none(), nb::arg());
  module.def("reduce", statistics_of, nb::arg().none(), nb::arg());
  module.def("brighten_array", brighten_array);
  module.def("brighten_files", brighten_files);
  module.def("decode", decode_all);
  module.def("renew_session", [] { session = new Session; });
}

}  // namespace
}  // namespace cudakit::python

NB_MODULE(_native, module) {
  cudakit::python::define(module);
}
