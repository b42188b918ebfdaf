// A film's brightness against its frames, before and after.
#pragma once

#include <span>

#include "image/preview/canvas.hpp"

namespace cudakit::sheet {

class Font;

struct FramePoint {
  double before = 0;
  double after = 0;
};

/// Of at least two frames. The labels lie inside the box, in text of the size `em`.
void draw_chart(Canvas& canvas, Box box, std::span<const FramePoint> film, const Font& label,
                int em);

}  // namespace cudakit::sheet
