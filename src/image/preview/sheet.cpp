#include "image/preview/sheet.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "image/preview/font.hpp"
#include "image/preview/histogram.hpp"
#include "image/preview/layout.hpp"
#include "image/preview/resize.hpp"

namespace cudakit::sheet {
namespace {

constexpr Colour page_colour{0xf0, 0xf0, 0xf0};
constexpr Colour card_colour{0xff, 0xff, 0xff};
constexpr Colour edge_colour{0xdf, 0xdf, 0xdf};
constexpr Colour mat_colour{0xf6, 0xf6, 0xf6};
constexpr Colour ink{0x1f, 0x21, 0x24};
constexpr Colour soft_ink{0x66, 0x6a, 0x70};
constexpr int margin = 44;
constexpr int corner_radius = 12;

/// Every vertical measure follows from the size of the text.
struct Style {
  int em;
  Font title{Weight::medium, em * 7 / 4, ink};
  Font name{Weight::medium, em * 9 / 8, ink};
  Font note{Weight::regular, em, soft_ink};
  Font label{Weight::regular, em * 7 / 8, soft_ink};
  Font figure{Weight::medium, em * 3 / 2, ink};
  int title_height = em * 9 / 4;
  int line_height = em * 3 / 2;
  int readout_height = em * 13 / 4;
};

/// Whether every name has room for its adjustment beside it.
bool fits_one_line(const Style& style, const Row& row, std::span<const Pair> pairs) {
  return std::ranges::equal(row, pairs, [&](const Frames& frames, const Pair& pair) {
    return style.name.width_of(pair.name) + 2 * style.em + style.note.width_of(pair.adjustment) <=
           frames.size().width;
  });
}

void draw_caption(Canvas& canvas, const Style& style, Box box, const Pair& pair, bool one_line) {
  const int baseline = box.top + style.em;
  style.name.write(canvas, pair.name, box.left, baseline, box.width);
  const int indent = one_line ? box.width - style.note.width_of(pair.adjustment) : 0;
  style.note.write(canvas, pair.adjustment, box.left + indent,
                   baseline + (one_line ? 0 : style.line_height), box.width);
}

Size size_in(Box frame, const Pixels& picture) {
  Size size = fitted(size_of(picture), {frame.width, frame.height});
  // Rounding must not leave a sliver of the mat.
  if (size.width > frame.width * 0.98) size.width = frame.width;
  if (size.height > frame.height * 0.98) size.height = frame.height;
  return size;
}

void draw_picture(Canvas& canvas, Box frame, Pixels thumbnail) {
  const Size size = size_of(thumbnail);
  // The edge keeps a white picture apart from its card.
  canvas.fill(frame.grown(1), edge_colour);
  canvas.fill(frame, mat_colour);
  canvas.paste(as_rgb(std::move(thumbnail)), frame.left + (frame.width - size.width) / 2,
               frame.top + (frame.height - size.height) / 2);
}

void draw_readout(Canvas& canvas, const Style& style, Box box, std::string_view label,
                  const Readout& readout) {
  const int words = style.em * 7 / 2;
  style.label.write(canvas, label, box.left, box.bottom() - style.em * 13 / 8, words);
  style.figure.write(canvas, fmt::format("{:.0f}", readout.brightness), box.left, box.bottom(),
                     words);
  const int top = box.top + style.em * 5 / 8;
  const int width = std::min(box.width - words - style.em / 2, 16 * style.em);
  draw_histogram(canvas, {box.left + words, top, width, box.bottom() - top}, readout.shares);
}

void draw_blank_card(Canvas& canvas, Box card) {
  canvas.fill(card.grown(1), edge_colour, corner_radius + 1);
  canvas.fill(card, card_colour, corner_radius);
}

void draw_card(Canvas& canvas, const Style& style, Box card, const Frames& frames, const Pair& pair,
               bool one_line) {
  draw_blank_card(canvas, card);
  const Box inside = card.grown(-card_padding);
  draw_caption(canvas, style, inside, pair, one_line);

  const int readout_top = inside.bottom() - style.readout_height;
  const auto placed = [&](Box frame) {
    return Box{inside.left + frame.left, readout_top - frames.size().height + frame.top,
               frame.width, frame.height};
  };
  Pixels thumbnail = resized(pair.picture, size_in(frames.before, pair.picture));
  draw_picture(canvas, placed(frames.before), thumbnail.copy());
  pair.brighten(thumbnail);
  draw_picture(canvas, placed(frames.after), std::move(thumbnail));

  const int second = std::max(frames.after.left, inside.width / 2);
  Box readout{inside.left, readout_top, inside.width - second, style.readout_height};
  draw_readout(canvas, style, readout, "Before", pair.before);
  readout.left += second;
  draw_readout(canvas, style, readout, "After", pair.after);
}

struct Card {
  Box box;
  Frames frames;
  bool one_line;
};

std::vector<Card> cards_for(std::span<const Pair> pairs, const Style& style, int top) {
  std::vector<Size> shapes;
  for (const Pair& pair : pairs) shapes.push_back(size_of(pair.picture));
  std::vector<Card> cards;
  for (const Row& row : rows_for(shapes)) {
    const bool one_line = fits_one_line(style, row, pairs.subspan(cards.size(), row.size()));
    const int height = 2 * card_padding + (one_line ? 1 : 2) * style.line_height + style.em / 3 +
                       row.front().size().height + style.readout_height;
    int left = margin;
    for (const Frames& frames : row) {
      const Box box{left, top, frames.size().width + 2 * card_padding, height};
      cards.push_back({box, frames, one_line});
      left = box.right() + card_gap;
    }
    top += height + card_gap;
  }
  return cards;
}

}  // namespace

Pixels draw_sheet(std::string_view title, std::string_view subtitle, std::span<const Pair> pairs,
                  std::span<const FramePoint> film) {
  // One pair is likely to be shown at half its size, in a document.
  const Style style{pairs.size() == 1 ? 24 : 19};
  const int subtitle_top = margin + (title.empty() ? 0 : style.title_height);
  const int heading_end = subtitle_top + (subtitle.empty() ? 0 : style.line_height);
  const int chart_top = heading_end + (heading_end > margin ? style.em : 0);
  const int chart_height = film.size() > 1 ? 24 * style.em : 0;
  const auto cards =
      cards_for(pairs, style, chart_top + (chart_height > 0 ? chart_height + card_gap : 0));

  Size size;
  for (const Card& card : cards) {
    size = {std::max(size.width, card.box.right() + margin), card.box.bottom() + margin};
  }
  Canvas canvas(size, page_colour);
  const int room = size.width - 2 * margin;
  style.title.write(canvas, title, margin, margin + style.em * 3 / 2, room);
  style.note.write(canvas, subtitle, margin, subtitle_top + style.em, room);
  if (const Box chart{margin, chart_top, room, chart_height}; chart_height > 0) {
    draw_blank_card(canvas, chart);
    draw_chart(canvas, chart.grown(-card_padding), film, style.label, style.em);
  }
  for (std::size_t i = 0; i < cards.size(); ++i) {
    draw_card(canvas, style, cards[i].box, cards[i].frames, pairs[i], cards[i].one_line);
  }
  return std::move(canvas).finish();
}

}  // namespace cudakit::sheet
