#include "image/formats/png/document.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "base/byte_order.hpp"
#include "base/errors.hpp"
#include "codec/deflate/format.hpp"
#include "image/formats/jpeg/thumbnail.hpp"
#include "image/formats/png/ancillary.hpp"
#include "image/formats/png/zlib_stream.hpp"

namespace cudakit::png {
namespace {

constexpr unsigned palette_type = 3;

[[noreturn]] void corrupt(std::string_view cause) {
  fail("the PNG is corrupt: {}", cause);
}

/// Gathers the chunks into frames, in one pass.
class FrameReader {
 public:
  explicit FrameReader(Document& document) : document_(document), frames_(document.frames) {
    frames_.push_back({read_header(document.chunks[0])});
    document.has_palette = is_paletted(document.chunks[0]);
    for (std::size_t index = 1; index < document.chunks.size(); ++index) read(index);
    if (frames_[0].chunks.empty()) corrupt("it has no IDAT chunk");
    if (declared_frames_ && controls_ != *declared_frames_) {
      corrupt(
          fmt::format("acTL promises {} frames, and there are {}", *declared_frames_, controls_));
    }
  }

 private:
  void read(std::size_t index) {
    const std::string_view type = document_.chunks[index].type();
    const Bytes data = document_.chunks[index].data();
    const bool before_image = frames_[0].chunks.empty();
    if (type == "IDAT") {
      if (!before_image && frames_[0].chunks.back() != index - 1)
        object(declared_frames_.has_value(), "its IDAT chunks are not together");
      if (document_.has_palette && !saw_palette_) corrupt("it has no palette before its pixels");
      add_data(frames_[0], index, data);
    } else if (type == "PLTE") {
      read_palette(data, before_image);
    } else if (type == "acTL" && before_image) {
      if (data.size() != 8 || declared_frames_) corrupt("acTL is malformed");
      declared_frames_ = read_big(data, 0, 4);
    } else if (type == "fcTL" && (declared_frames_ || (before_image && document_.find("acTL")))) {
      read_control(data, before_image);
    } else if (type == "fdAT" && declared_frames_) {
      if (frames_.size() < 2) corrupt("fdAT comes before its fcTL");
      add_data(frames_.back(), index, take_sequence_number(data));
    } else if (type == "IEND") {
      if (!data.empty()) object(false, "its IEND chunk is not empty");
    } else if (!is_ancillary(type)) {
      fail("the PNG has an unknown or repeated critical chunk, {}", type);
    }
  }

  void object(bool is_fatal, std::string_view flaw) {
    if (is_fatal) corrupt(flaw);
    if (std::ranges::count(document_.warnings, flaw) == 0) document_.warnings.emplace_back(flaw);
  }

  /// Unless the pixels are indices, a palette is only a suggestion.
  void read_palette(Bytes data, bool before_image) {
    const bool needed = document_.has_palette;
    const bool is_grey = !needed && document_.layout().shape.channels < 3;
    if (std::exchange(saw_palette_, true) || !before_image || is_grey)
      object(needed, "its PLTE chunk is out of place");
    if (data.empty() || data.size() % 3 != 0 || data.size() > 768)
      object(needed, "its PLTE chunk has a wrong length");
  }

  static void add_data(Frame& frame, std::size_t index, Bytes data) {
    frame.chunks.push_back(index);
    frame.stream.refer(data);
  }

  Bytes take_sequence_number(Bytes data) {
    if (data.size() < 4 || read_big(data, 0, 4) != sequence_++)
      corrupt("its frames are out of sequence");
    return data.subspan(4);
  }

  void read_control(Bytes data, bool before_image) {
    if (data.size() != 26) corrupt("fcTL has a wrong length");
    data = take_sequence_number(data);
    Layout layout = document_.layout();
    const ImageShape canvas = layout.shape;
    layout.shape = {read_big(data, 0, 4), read_big(data, 4, 4), canvas.channels};
    if (layout.shape.width == 0 || layout.shape.height == 0 ||
        std::uint64_t{layout.shape.width} + read_big(data, 8, 4) > canvas.width ||
        std::uint64_t{layout.shape.height} + read_big(data, 12, 4) > canvas.height) {
      corrupt("a frame lies outside the image");
    }
    ++controls_;
    if (!before_image) frames_.push_back({layout});
    frames_.back().placement = {read_big(data, 8, 4), read_big(data, 12, 4), data[21] != 0,
                                static_cast<Placement::Disposal>(std::min<int>(data[20], 2))};
  }

  Document& document_;
  std::vector<Frame>& frames_;
  bool saw_palette_ = false;
  std::optional<std::uint32_t> declared_frames_;
  std::uint32_t controls_ = 0;
  std::uint32_t sequence_ = 0;
};

void append_image(Rope& rope, const Rope& stream) {
  constexpr std::size_t longest = 1 << 23;  // libpng's default limit for a chunk that it buffers.
  for (const Bytes part : stream.parts()) {
    for (std::size_t at = 0; at < part.size(); at += longest) {
      append_chunk(rope, "IDAT", "", part.subspan(at, std::min(longest, part.size() - at)));
    }
  }
}

std::string header_of(const Layout& layout) {
  constexpr std::array<char, 5> type_of_channels{0, 0, 4, 2, 6};
  return big_endian(layout.shape.width, 4) + big_endian(layout.shape.height, 4) +
         static_cast<char>(layout.depth) + type_of_channels[layout.shape.channels] +
         big_endian(layout.interlaced ? 1 : 0, 3);
}

/// Whether the chunk speaks of samples that the changed image no longer has.
bool is_outdated(std::string_view type, const Document& document, const Changes& changes) {
  constexpr std::array of_samples{"PLTE", "tRNS", "bKGD", "hIST", "sBIT"};
  const Layout& old = document.layout();
  const bool is_alike =
      !changes.layout || (!document.has_palette && changes.layout->depth == old.depth &&
                          changes.layout->shape.channels == old.shape.channels);
  return (!is_alike && std::ranges::count(of_samples, type) > 0) ||
         (changes.drops_transparency && type == "tRNS") || is_unknown_and_unsafe_to_copy(type);
}

/// The frame keeps its number and its delay, fills the canvas, and replaces what was there.
std::string control_of_whole_frame(Bytes old, ImageShape shape) {
  return std::string(text_of(old.first(4))) + big_endian(shape.width, 4) +
         big_endian(shape.height, 4) + big_endian(0, 8).append(text_of(old.subspan(20, 4))) +
         big_endian(0, 2);
}

void report_losses(const Document& document, const Changes& changes, const ImageJob& job) {
  if (job.encoding.strip == Strip::all) return;
  if (!document.damaged.empty()) {
    std::erase(job.report.warnings, document.warnings[0]);
    job.drop(name_chunks(document.damaged), "a wrong CRC");
  }
  std::set<std::string_view> unsafe;
  for (const Chunk& chunk : document.chunks) {
    if (is_unknown_and_unsafe_to_copy(chunk.type())) unsafe.insert(chunk.type());
  }
  if (!unsafe.empty())
    job.drop(name_chunks(unsafe), "unknown, and marked as unsafe to copy to a changed image");
  if (!changes.streams.empty() && std::erase(job.report.warnings, surplus_warning) > 0)
    job.drop("the extra image data after the last row", "no viewer shows it");
}

}  // namespace

Layout read_header(const Chunk& chunk) {
  const Bytes data = chunk.data();
  if (chunk.type() == "CgBI") fail("Apple's CgBI variant of PNG is not supported");
  if (chunk.type() != "IHDR" || data.size() != 13) corrupt("it does not start with IHDR");
  const unsigned depth = data[8];
  const unsigned type = data[9];
  constexpr std::array<unsigned, 7> channels_of_type{1, 0, 3, 1, 2, 0, 4};
  const unsigned channels = type < channels_of_type.size() ? channels_of_type[type] : 0;
  if (channels == 0 || !std::has_single_bit(depth) || depth > (type == palette_type ? 8 : 16) ||
      (depth < 8 && channels > 1)) {
    corrupt(fmt::format("there is no colour type {} of depth {}", type, depth));
  }
  const ImageShape shape{read_big(data, 0, 4), read_big(data, 4, 4), channels};
  if (shape.width == 0 || shape.height == 0 || shape.width > INT32_MAX ||
      shape.height > INT32_MAX) {
    corrupt(fmt::format("it cannot be {}x{} pixels", shape.width, shape.height));
  }
  if (data[10] != 0 || data[11] != 0 || data[12] > 1) corrupt("IHDR names an unknown method");
  return {shape, depth, data[12] == 1};
}

bool is_paletted(const Chunk& header) {
  return header.data()[9] == palette_type;
}

Document::Document(Bytes file) : chunks(read_chunks(file)) {
  const Bytes last = chunks.back().whole;
  trailer = file.subspan(static_cast<std::size_t>(last.data() - file.data()) + last.size());
  read_header(chunks[0]);  // It must be the very first, whatever is left out next.
  std::erase_if(chunks, [&](const Chunk& chunk) {
    if (is_essential(chunk.type()) || chunk.has_right_crc()) return false;
    damaged.insert(chunk.type());
    return true;
  });
  if (!damaged.empty())
    warnings.push_back(fmt::format("there is a wrong CRC on {}", name_chunks(damaged)));
  const FrameReader reader(*this);
  for (std::string& flaw : find_ancillary_flaws(*this)) warnings.push_back(std::move(flaw));
  for (const Frame& frame : frames) {
    const ImageShape shape = frame.layout.shape;
    const double least_bytes =
        1.0 * shape.width * shape.height * shape.channels * frame.layout.depth / 8;
    if (least_bytes > static_cast<double>(frame.stream.size() * deflate::greatest_ratio)) {
      corrupt(fmt::format("{} bytes of data cannot hold {}x{} pixels", frame.stream.size(),
                          shape.width, shape.height));
    }
  }
}

std::optional<Bytes> Document::find(std::string_view type) const {
  const auto found = std::ranges::find(chunks, type, &Chunk::type);
  return found == chunks.end() ? std::nullopt : std::optional(found->data());
}

Rope rewrite(const Document& document, Changes changes, const ImageJob& job) {
  report_losses(document, changes, job);
  std::vector<std::optional<Rope>> replaced(document.chunks.size());
  Rope rope;
  for (std::size_t k = 0; k < changes.streams.size(); ++k) {
    const std::vector<std::size_t>& indices = document.frames[k].chunks;
    for (const std::size_t index : indices) replaced[index].emplace();
    if (k == 0) {
      append_image(replaced[indices[0]].emplace(), changes.streams[0]);
      continue;
    }
    // As many fdAT chunks as before, so that no sequence number changes.
    Buffer storage;
    Bytes rest = changes.streams[k].flatten(storage);
    rope.keep(std::move(storage));
    const std::size_t share = divide_up(rest.size(), indices.size());
    for (const std::size_t index : indices) {
      const Bytes part = rest.first(std::min(share, rest.size()));
      append_chunk(replaced[index].emplace(), "fdAT",
                   text_of(document.chunks[index].data().first(4)), part);
      rest = rest.subspan(part.size());
    }
  }
  for (Rope& stream : changes.streams) rope.keep(std::move(stream));

  rope.refer(bytes_of(signature));
  for (std::size_t index = 0; index < document.chunks.size(); ++index) {
    const Chunk& chunk = document.chunks[index];
    if (auto& replacement = replaced[index]) {
      rope.append(std::move(*replacement));
    } else if (chunk.type() == changes.type) {
      append_chunk(rope, changes.type, changes.data);
    } else if (changes.layout && index == 0) {
      append_chunk(rope, "IHDR", header_of(*changes.layout));
    } else if (changes.layout && chunk.type() == "fcTL" && chunk.data().size() == 26) {
      append_chunk(rope, "fcTL", control_of_whole_frame(chunk.data(), changes.layout->shape));
    } else if (chunk.type() == "eXIf") {
      append_chunk(
          rope, "eXIf",
          jpeg::with_thumbnail_brightened(std::string(text_of(chunk.data())), INT32_MAX, job));
    } else if (!is_outdated(chunk.type(), document, changes)) {
      rope.refer(chunk.whole);
    }
  }
  rope.refer(document.trailer);
  return rope;
}

Rope write_document(const Layout& layout, Rope extras, Rope stream) {
  Rope rope;
  rope.refer(bytes_of(signature));
  append_chunk(rope, "IHDR", header_of(layout));
  rope.append(std::move(extras));
  append_image(rope, stream);
  rope.keep(std::move(stream));
  append_chunk(rope, "IEND", "");
  return rope;
}

}  // namespace cudakit::png
