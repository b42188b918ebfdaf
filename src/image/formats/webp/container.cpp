#include "image/formats/webp/container.hpp"

#include <webp/decode.h>
#include <webp/mux_types.h>

#include <algorithm>

#include "base/byte_order.hpp"
#include "base/errors.hpp"
#include "base/text/text.hpp"

namespace cudakit::webp {
namespace {

constexpr std::size_t chunk_header_size = 8;
constexpr std::size_t frame_header_size = 16;
constexpr std::size_t extended_header_size = 10;
constexpr char no_blending = 2;

bool holds_colours(const Chunk& chunk) {
  return chunk.type == "VP8 " || chunk.type == "VP8L";
}

/// A width and a height, each less one, in three bytes.
ImageShape read_size(Bytes data, std::size_t at) {
  return {read_little(data, at, 3) + 1, read_little(data, at + 3, 3) + 1, 3};
}

std::string spell_size(ImageShape shape) {
  return little_endian(shape.width - 1, 3) + little_endian(shape.height - 1, 3);
}

bool have_one_size(ImageShape a, ImageShape b) {
  return a.width == b.width && a.height == b.height;
}

Frame find_frame(const std::vector<Chunk>& chunks, bool may_have_alpha) {
  if (const auto count = std::ranges::count_if(chunks, holds_colours); count != 1)
    fail("the WebP is damaged: it has {} coded images where one belongs", count);
  const auto colours = std::ranges::find_if(chunks, holds_colours);
  Frame frame{*colours, colours->whole, {}};
  WebPBitstreamFeatures features;
  if (WebPGetFeatures(frame.coded.data(), frame.coded.size(), &features) != VP8_STATUS_OK)
    fail("the WebP is damaged: its image has no valid header");
  bool alpha = may_have_alpha || features.has_alpha != 0;
  if (frame.is_lossy()) {
    const auto first = std::ranges::find(chunks.begin(), colours, "ALPH", &Chunk::type);
    frame.coded = {first->whole.data(), colours->whole.data() + colours->whole.size()};
    alpha = first != colours;
  }
  frame.shape = {static_cast<std::uint32_t>(features.width),
                 static_cast<std::uint32_t>(features.height), alpha ? 4U : 3U};
  return frame;
}

Frame read_animation_frame(Bytes data, ImageShape canvas) {
  if (data.size() < frame_header_size) fail("the WebP is damaged: a frame has no header");
  Frame frame = find_frame(split_chunks(data.subspan(frame_header_size)), true);
  if (!have_one_size(frame.shape, read_size(data, 6)) ||
      2 * read_little(data, 0, 3) + frame.shape.width > canvas.width ||
      2 * read_little(data, 3, 3) + frame.shape.height > canvas.height)
    fail("the WebP is damaged: a frame does not fit its place on the canvas");
  frame.placement = {2 * read_little(data, 0, 3), 2 * read_little(data, 3, 3),
                     (data[15] & no_blending) == 0,
                     (data[15] & 1) != 0 ? Placement::Disposal::clear : Placement::Disposal::keep};
  return frame;
}

Rope copy_as_chunk(std::string_view type, std::string_view data) {
  Rope rope;
  rope.append(data);
  return make_chunk(type, std::move(rope));
}

void append_whole(Rope& rope, const Chunk& chunk) {
  rope.refer(chunk.whole);
  if (chunk.whole.size() % 2 != 0) rope.append(std::string(1, '\0'));
}

/// A chunk that holds colours uses up `next`.
void append_chunk(Rope& rope, const Chunk& chunk, std::vector<Rope>::iterator& next) {
  if (holds_colours(chunk) && (next++)->size() > 0) return rope.append(std::move(next[-1]));
  append_whole(rope, chunk);
}

/// Of what the encoder wrote.
std::vector<Chunk> coded_chunks(Bytes image) {
  std::vector<Chunk> chunks = split_chunks(image);
  std::erase_if(chunks, [](const Chunk& chunk) { return chunk.type == "VP8X"; });
  return chunks;
}

}  // namespace

std::vector<Chunk> split_chunks(Bytes bytes) {
  std::vector<Chunk> chunks;
  while (!bytes.empty()) {
    if (bytes.size() < chunk_header_size) fail("the WebP is damaged: a chunk has no header");
    const std::string_view type = text_of(bytes.first(4));
    const std::size_t size = read_little(bytes, 4, 4);
    if (size > bytes.size() - chunk_header_size)
      fail("the WebP is damaged: its {} chunk is cut short", printable(type));
    // Some writers leave out the last chunk's padding.
    const std::size_t whole = std::min(bytes.size(), chunk_header_size + size + size % 2);
    chunks.push_back({type, bytes.subspan(chunk_header_size, size), bytes.first(whole)});
    bytes = bytes.subspan(whole);
  }
  return chunks;
}

Rope make_chunk(std::string_view type, Rope data) {
  const std::uint64_t size = data.size();
  if (size > UINT32_MAX - 9) fail("the result is over WebP's limit of 4 GiB");
  Rope rope;
  rope.append(std::string(type) + little_endian(size, 4));
  rope.append(std::move(data));
  if (size % 2 != 0) rope.append(std::string(1, '\0'));
  return rope;
}

Container::Container(Bytes file) {
  const std::size_t end = chunk_header_size + std::size_t{read_little(file, 4, 4)};
  if (end > file.size())
    fail("the file is cut short: its header gives {} bytes, and it has {}", end, file.size());
  if (end <= riff_header_size) fail("the WebP is damaged: it has no chunks");
  chunks = split_chunks(file.first(end).subspan(riff_header_size));
  trailer = file.subspan(end);

  const Bytes header = chunks[0].type == "VP8X" ? chunks[0].data : Bytes();
  const bool is_extended = header.size() >= extended_header_size;
  if (!is_extended && !holds_colours(chunks[0])) fail("the WebP is damaged: it has no header");
  const unsigned flags = is_extended ? header[0] : 0;
  const bool is_animated = (flags & ANIMATION_FLAG) != 0;
  const bool has_frames = std::ranges::count(chunks, "ANMF", &Chunk::type) > 0;
  if (has_frames != is_animated || (has_frames && std::ranges::any_of(chunks, holds_colours)))
    fail("the WebP is damaged: its header and its chunks disagree on whether it is animated");

  if (is_animated) {
    canvas = read_size(header, 4);
    canvas.channels = 4;
    for (const Chunk& chunk : chunks) {
      if (chunk.type == "ANMF") frames.push_back(read_animation_frame(chunk.data, canvas));
    }
    return;
  }
  frames.push_back(find_frame(chunks, (flags & ALPHA_FLAG) != 0));
  canvas = frames[0].shape;
  if (is_extended && !have_one_size(canvas, read_size(header, 4)))
    fail("the WebP is damaged: its header and its image disagree on the size");
}

Bytes Container::find(std::string_view type) const {
  const auto found = std::ranges::find(chunks, type, &Chunk::type);
  return found == chunks.end() ? Bytes() : found->data;
}

Rope Container::with_colours(std::vector<Rope> colours, std::string_view exif) const {
  auto next = colours.begin();
  Rope body;
  body.append("WEBP");
  for (const Chunk& chunk : chunks) {
    if (chunk.type == "EXIF" && !exif.empty()) {
      body.append(copy_as_chunk("EXIF", std::exchange(exif, {})));
      continue;
    }
    if (chunk.type != "ANMF") {
      append_chunk(body, chunk, next);
      continue;
    }
    Rope frame;
    frame.refer(chunk.data.first(frame_header_size));
    for (const Chunk& inner : split_chunks(chunk.data.subspan(frame_header_size)))
      append_chunk(frame, inner, next);
    body.append(make_chunk("ANMF", std::move(frame)));
  }
  Rope file = make_chunk("RIFF", std::move(body));
  file.refer(trailer);
  return file;
}

Rope Container::with_whole_frames(ImageShape shape, const std::vector<Bytes>& images,
                                  std::string_view exif) const {
  const bool is_extended = chunks[0].type == "VP8X";
  const unsigned old_flags = is_extended ? chunks[0].data[0] : 0;
  const unsigned flags =
      (old_flags & ~unsigned{ALPHA_FLAG}) | (has_alpha(shape.channels) ? ALPHA_FLAG : 0);
  Rope body;
  body.append("WEBP");
  if (is_extended || coded_chunks(images[0]).size() > 1)
    body.append(copy_as_chunk("VP8X", little_endian(flags, 4) + spell_size(shape)));
  auto image = images.begin();
  for (const Chunk& chunk : chunks) {
    if (chunk.type == "ANMF") {
      Rope frame;
      frame.append(std::string(6, '\0') +
                   spell_size(shape).append(text_of(chunk.data.subspan(12, 3))) + no_blending);
      for (const Chunk& coded : coded_chunks(*image++)) frame.refer(coded.whole);
      body.append(make_chunk("ANMF", std::move(frame)));
    } else if (holds_colours(chunk)) {
      for (const Chunk& coded : coded_chunks(*image++)) body.refer(coded.whole);
    } else if (chunk.type == "EXIF" && !exif.empty()) {
      body.append(copy_as_chunk("EXIF", std::exchange(exif, {})));
    } else if (chunk.type != "VP8X" && chunk.type != "ALPH") {
      append_whole(body, chunk);
    }
  }
  Rope file = make_chunk("RIFF", std::move(body));
  file.refer(trailer);
  return file;
}

Rope Container::with_metadata(
    const std::function<bool(std::string_view, std::string&)>& edit) const {
  constexpr std::array of_image{"VP8 ", "VP8L", "ALPH", "ANIM", "ANMF", "ICCP"};
  const bool is_extended = chunks[0].type == "VP8X";
  std::string header(text_of(chunks[0].data.first(is_extended ? chunks[0].data.size() : 0)));
  Rope rest;
  for (const Chunk& chunk : std::span(chunks).subspan(is_extended ? 1 : 0)) {
    if (std::ranges::count(of_image, chunk.type) > 0) {
      append_whole(rest, chunk);
    } else if (std::string data(text_of(chunk.data)); edit(chunk.type, data)) {
      rest.append(copy_as_chunk(chunk.type, data));
    } else if (is_extended && (chunk.type == "EXIF" || chunk.type == "XMP ")) {
      header[0] = static_cast<char>(header[0] & ~(chunk.type == "EXIF" ? EXIF_FLAG : XMP_FLAG));
    }
  }
  Rope body;
  body.append("WEBP");
  if (is_extended) body.append(copy_as_chunk("VP8X", header));
  body.append(std::move(rest));
  return make_chunk("RIFF", std::move(body));
}

Rope make_file(ImageShape shape, Bytes image, std::string_view exif, std::string_view icc_profile) {
  const std::vector<Chunk> chunks = coded_chunks(image);
  Rope body;
  body.append("WEBP");
  if (chunks.size() > 1 || !exif.empty() || !icc_profile.empty()) {
    const unsigned flags = (has_alpha(find_frame(chunks, false).shape.channels) ? ALPHA_FLAG : 0) |
                           (exif.empty() ? 0 : EXIF_FLAG) | (icc_profile.empty() ? 0 : ICCP_FLAG);
    body.append(copy_as_chunk("VP8X", little_endian(flags, 4) + spell_size(shape)));
  }
  if (!icc_profile.empty()) body.append(copy_as_chunk("ICCP", icc_profile));
  for (const Chunk& chunk : chunks) body.refer(chunk.whole);
  if (!exif.empty()) body.append(copy_as_chunk("EXIF", exif));
  return make_chunk("RIFF", std::move(body));
}

}  // namespace cudakit::webp
