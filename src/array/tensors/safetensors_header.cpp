#include "array/tensors/safetensors_header.hpp"

#include <algorithm>
#include <cctype>

#include "base/errors.hpp"
#include "base/text/report_json.hpp"
#include "base/text/text.hpp"

namespace cudakit {
namespace {

constexpr std::uint64_t longest_header = 100'000'000;  // The format's own limit.
constexpr std::string_view metadata_key = "__metadata__";

std::string code_of(DType dtype) {
  std::string code = name_of(dtype);
  for (char& letter : code) letter = static_cast<char>(std::toupper(letter));
  return code;
}

/// Takes the header as it is parsed, so that one which is not of this form costs no memory.
class Listener final : public nlohmann::json_sax<Json> {
 public:
  explicit Listener(const std::string& file) : file_(file) {}

  SafetensorsHeader header;

  bool start_object(std::size_t /*size*/) override {
    if (++depth_ == 2 && !in_metadata()) header.entries.push_back({outer_key_});
    return depth_ <= 2 || ignored();
  }

  bool end_object() override {
    if (depth_-- != 2 || in_metadata()) return true;
    const SafetensorsHeader::Entry& entry = header.entries.back();
    if (entry.type.empty() || !entry.shape || !entry.offsets || entry.offsets->size() != 2)
      malformed("needs a dtype, a shape and two data_offsets");
    return true;
  }

  bool key(std::string& key) override {
    if (depth_ <= 2) (depth_ == 1 ? outer_key_ : inner_key_) = std::move(key);
    return true;
  }

  bool start_array(std::size_t /*size*/) override {
    if (++depth_ != 3 || in_metadata() || (inner_key_ != "shape" && inner_key_ != "data_offsets"))
      return ignored();
    SafetensorsHeader::Entry& entry = header.entries.back();
    numbers_ = &(inner_key_ == "shape" ? entry.shape : entry.offsets).emplace();
    return true;
  }

  bool end_array() override {
    --depth_;
    numbers_ = nullptr;
    return true;
  }

  bool number_unsigned(std::uint64_t number) override {
    if (numbers_ == nullptr) return ignored();
    if (numbers_->size() == most_dimensions) malformed("has over 64 dimensions");
    numbers_->push_back(number);
    return true;
  }

  bool string(std::string& text) override {
    if (depth_ == 2 && in_metadata()) {
      header.metadata.emplace_back(inner_key_, std::move(text));
    } else if (depth_ == 2 && inner_key_ == "dtype") {
      header.entries.back().type = std::move(text);
    } else {
      return ignored();
    }
    return true;
  }

  bool null() override { return (depth_ == 1 && in_metadata()) || ignored(); }
  bool boolean(bool /*value*/) override { return ignored(); }
  bool number_integer(std::int64_t /*number*/) override { return ignored(); }
  bool number_float(double /*number*/, const std::string& /*text*/) override { return ignored(); }
  bool binary(Json::binary_t& /*bytes*/) override { return ignored(); }

  bool parse_error(std::size_t position, const std::string& /*token*/,
                   const Json::exception& /*error*/) override {
    fail("{}: the safetensors header is malformed: it is not JSON, at its byte {}", file_,
         position);
  }

 private:
  [[nodiscard]] bool in_metadata() const { return outer_key_ == metadata_key; }

  [[noreturn]] void malformed(std::string_view cause) const {
    fail("{}: the safetensors header is malformed: '{}' {}", file_,
         printable(outer_key_.substr(0, 200)), cause);
  }

  /// Only an entry's unknown keys may hold anything, as the format's own reader has it.
  [[nodiscard]] bool ignored() const {
    constexpr int deepest = 16;
    const bool is_known =
        inner_key_ == "dtype" || inner_key_ == "shape" || inner_key_ == "data_offsets";
    if (depth_ < 2 || depth_ > deepest || header.entries.empty() ||
        header.entries.back().name != outer_key_ || is_known)
      malformed("has a value of the wrong kind");
    return true;
  }

  const std::string& file_;
  int depth_ = 0;
  std::string outer_key_;
  std::string inner_key_;
  Shape* numbers_ = nullptr;
};

/// The header's characters, a block of the file at a time: its length may be a lie.
class HeaderBuffer final : public std::streambuf {
 public:
  HeaderBuffer(InputFile& file, std::uint64_t length) : file_(file), left_(length) {}

  [[nodiscard]] bool is_used_up() const { return left_ == 0; }

 private:
  int_type underflow() override {
    const std::size_t count =
        file_.read(block_.span().first(std::min<std::uint64_t>(left_, block_.size())));
    left_ -= count;
    setg(block_.as<char>(), block_.as<char>(), block_.as<char>() + count);
    return count == 0 ? traits_type::eof() : block_.data()[0];
  }

  InputFile& file_;
  std::uint64_t left_;
  Buffer block_{1 << 16};
};

}  // namespace

SafetensorsHeader read_safetensors_header(InputFile& file) {
  std::uint64_t length = 0;
  if (file.read({reinterpret_cast<std::uint8_t*>(&length), sizeof length}) < sizeof length)
    fail("{}: the safetensors file is cut short, inside its header", file.name());
  if (text_of(file.peek(1)) != "{" && text_of(file.peek(1)) != " ")
    fail("{}: not a safetensors file: no header follows its first 8 bytes", file.name());
  const std::uint64_t rest = file.remaining().value_or(length);
  if (length > rest) {
    fail("{}: the safetensors file is cut short: its header is to be {} bytes long, and {} follow",
         file.name(), length, rest);
  }
  if (length > longest_header)
    fail("{}: the safetensors header is over the limit of 100 MB", file.name());
  HeaderBuffer buffer(file, length);
  std::istream text(&buffer);
  Listener listener(file.name());
  Json::sax_parse(text, &listener);
  if (!buffer.is_used_up())
    fail("{}: the safetensors header is malformed: it ends early", file.name());
  return std::move(listener.header);
}

std::string format_safetensors_header(const std::vector<Tensor>& tensors,
                                      const TensorMetadata& metadata) {
  std::vector<std::string> members;
  for (const auto& [key, value] : metadata)
    members.push_back(json_text(key) + ":" + json_text(value));
  if (!members.empty()) members = {fmt::format("\"{}\":{{{}}}", metadata_key, join(members, ","))};
  std::uint64_t start = 0;
  for (const auto& [name, outline] : tensors) {
    if (name == metadata_key) fail("a safetensors file cannot hold an array called {}", name);
    const std::uint64_t end = start + outline.size() * size_of(outline.dtype);
    members.push_back(json_text(name) + ":" +
                      json_text({{"dtype", code_of(outline.dtype)},
                                 {"shape", outline.shape},
                                 {"data_offsets", Json::array({start, end})}}));
    start = end;
  }
  std::string text = fmt::format("{{{}}}", join(members, ","));
  const std::uint64_t length = divide_up(text.size(), sizeof length) * sizeof length;
  text.resize(length, ' ');  // So that the data is aligned.
  return std::string(reinterpret_cast<const char*>(&length), sizeof length) + text;
}

std::optional<DType> safetensors_type(std::string_view name) {
  for (const TypeFacts& type : type_facts) {
    if (code_of(type.dtype) == name) return type.dtype;
  }
  return std::nullopt;
}

}  // namespace cudakit
