#include "image/batch/flight.hpp"

#include "base/stage.hpp"
#include "cudakit/error.hpp"
#include "image/png/colour_key.hpp"
#include "image/png/frames.hpp"
#include "image/png/zlib_stream.hpp"
#include "image/reference.hpp"

namespace cudakit::batch {

Flight::Flight(Item& planned, FileContents contents, Brightener& brightener)
    : item(&planned), file(std::move(contents)), document(file.bytes()) {
  png::check_crcs(document.chunks);
  const png::Layout& layout = document.layout();
  work = {layout.shape, layout.depth, png::Entry::stream, document.frames[0].stream.size(),
          &brightener.table(layout.depth)};
}

std::string Flight::why_not_on_gpu() const {
  // One team decodes an image, and for these a core is the quicker.
  constexpr std::size_t most_steps = 1 << 17;
  if (document.has_palette) return "it has a palette";
  if (document.layout().interlaced) return "it is interlaced";
  if (work.depth < 8) return "it has under 8 bits a sample";
  if (document.frames.size() > 1) return "it is animated";
  if (png::ColourKey::of(document)) return "it has a colour key";
  if (std::max(work.filtered_size(), work.stream_size) > png::largest_work)
    return "it is very large";
  if (work.shape.height + work.row_bytes() / png::chunk_bytes > most_steps)
    return "it is very long and thin";
  return "";
}

void Flight::inflate_on_cpu() {
  const Stage stage("decode", part.timing_ms.read);
  Buffer rows(work.filtered_size());
  try {
    png::inflate_exactly(document.frames[0].stream, rows.span());
  } catch (const Error&) {
    return;
  }
  inflated.append(std::move(rows));
  work.entry = png::Entry::filtered;
}

void Flight::verify(const Buffer& stream, const Adjustment& adjustment) {
  const Stage stage("verify", part.timing_ms.verify);
  png::Frame written{document.layout()};
  written.stream.refer(stream.span());
  try {
    const Pixels before = png::decode_frame(document.frames[0]);
    const Pixels after = png::decode_frame(written);
    part.mismatch =
        find_mismatch({before.row(0), after.row(0), before.shape}, before.depth, adjustment);
  } catch (const Error& error) {
    part.mismatch = error.what();
  }
  part.verified = part.mismatch.empty();
}

}  // namespace cudakit::batch
