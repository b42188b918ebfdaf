// Between a JPEG's planes and RGB, as kernels/codec/jpeg/colour.hpp. A vector of bytes is worked on
// as two of words, its even and its odd pixels. That takes no shuffles, and puts the two pixels
// that share a chroma sample in the same lane.
#include <cstring>

#include "cpu/dispatch.hpp"
#include "cpu/jpeg_codec.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/jpeg_colour.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "cpu/byte_table-inl.hpp"
#include "cpu/jpeg_words-inl.hpp"

#if CUDAKIT_HAS_VECTORS
HWY_BEFORE_NAMESPACE();
namespace cudakit::cpu::HWY_NAMESPACE {
namespace {

constexpr unsigned byte_lanes = 2 * word_lanes;

struct Samples {
  Words even;
  Words odd;

  HWY_INLINE static Samples of(ByteVector bytes) {
    return {hn::And(hn::BitCast(WordTag(), bytes), words_of(0xff)),
            hn::BitCast(WordTag(), hn::ShiftRight<8>(hn::BitCast(UnsignedTag(), bytes)))};
  }
  HWY_INLINE static Samples at(const std::uint8_t* bytes) {
    return of(hn::LoadU(ByteTag(), bytes));
  }
  [[nodiscard]] HWY_INLINE ByteVector bytes() const {
    return hn::BitCast(ByteTag(), hn::Or(even, hn::ShiftLeft<8>(odd)));
  }
  HWY_INLINE Samples operator+(Samples other) const {
    return {hn::Add(even, other.even), hn::Add(odd, other.odd)};
  }
};

struct Rgb {
  ByteVector of[3];

  /// An implicit constructor would not have this file's instruction set.
  HWY_INLINE static Rgb black() {
    return {{hn::Zero(ByteTag()), hn::Zero(ByteTag()), hn::Zero(ByteTag())}};
  }
};

struct Colours {
  Words of[3];
};

/// How many pixels share a chroma sample.
struct Subsampling {
  unsigned across;
  unsigned down;

  explicit Subsampling(const jpeg::Frame& frame)
      : across(frame.components[0].across / frame.components[1].across),
        down(frame.components[0].down / frame.components[1].down) {}
};

/// Whole multiples are taken out of the factors, and what is left fits 15 bits with the same
/// results.
HWY_INLINE Colours to_rgb(Words luma, Words blue_difference, Words red_difference) {
  const Words blue = hn::Sub(blue_difference, words_of(128));
  const Words red = hn::Sub(red_difference, words_of(128));
  const auto clamped = [&](Words whole, Words rest) HWY_ATTR {
    return hn::Clamp(hn::Add(hn::Add(luma, whole), rest), words_of(0), words_of(255));
  };
  return {
      {clamped(red, hn::MulFixedPoint15(red, words_of((91881 - 65536) / 2))),
       clamped(hn::Neg(red), (Pairs(blue, red).times(-22554, 65536 - 46802) + 32768).without<16>()),
       clamped(hn::Add(blue, blue),
               hn::MulFixedPoint15(blue, words_of((116130 - 2 * 65536) / 2)))}};
}

/// The factors of each sum add up to 1 or 0, so it needs only the differences from green.
HWY_INLINE Colours to_ycbcr(Words red, Words green, Words blue) {
  constexpr int middle = 128 * 65536 + 32767;
  const Pairs differences(hn::Sub(green, red), hn::Sub(green, blue));
  return {{hn::Add(green, (differences.times(-19595, -7471) + 32768).without<16>()),
           (differences.times(11059, -32768) + middle).without<16>(),
           (differences.times(-32768, 5329) + middle).without<16>()}};
}

/// Gives one row of the planes as RGB.
class Upsampler {
 public:
  Upsampler(const JpegPlanes& planes, unsigned y) : shares_(planes.frame), luma_(planes.row(0, y)) {
    const jpeg::Component& chroma = planes.frame.components[1];
    const bool is_too_narrow = shares_.across == 2 && chroma.width <= 2;
    const unsigned near = y / shares_.down;
    const unsigned far =
        y % 2 == 0 ? std::max(near, 1U) - 1 : std::min(near + 1, chroma.height - 1);
    for (unsigned c = 0; c < 2; ++c) {
      near_[c] = planes.row(c + 1, near);
      far_[c] = planes.row(c + 1, shares_.down == 1 || is_too_narrow ? near : far);
    }
    side_ = is_too_narrow ? 0 : 1;
    const int turn = static_cast<int>(y % 2);
    even_rounding_ = shares_.across == 1 ? 1 + turn : (shares_.down == 1 ? 4 : 8);
    odd_rounding_ = shares_.across == 1 ? 1 + turn : (shares_.down == 1 ? 8 : 7);
  }

  HWY_INLINE Rgb operator()(std::size_t x) const {
    const Samples luma = Samples::at(luma_ + x);
    const Samples blue = chroma_at(0, x);
    const Samples red = chroma_at(1, x);
    const Colours even = to_rgb(luma.even, blue.even, red.even);
    const Colours odd = to_rgb(luma.odd, blue.odd, red.odd);
    Rgb rgb = Rgb::black();
    for (unsigned c = 0; c < 3; ++c) rgb.of[c] = Samples{even.of[c], odd.of[c]}.bytes();
    return rgb;
  }

 private:
  HWY_INLINE static Words blend(Words near, Words far) {
    return hn::Add(hn::Add(near, near), hn::Add(near, far));
  }

  [[nodiscard]] HWY_INLINE Samples chroma_at(unsigned c, std::size_t x) const {
    const Samples rounding{words_of(even_rounding_), words_of(odd_rounding_)};
    if (shares_.across == 1) {
      const Samples near = Samples::at(near_[c] + x);
      if (shares_.down == 1) return near;
      const Samples far = Samples::at(far_[c] + x);
      const Samples sums = Samples{blend(near.even, far.even), blend(near.odd, far.odd)} + rounding;
      return {hn::ShiftRight<2>(sums.even), hn::ShiftRight<2>(sums.odd)};
    }
    const auto column = [&](std::ptrdiff_t side) HWY_ATTR {
      const Words near = load_samples(near_[c] + x / 2 + side);
      return shares_.down == 1 ? hn::ShiftLeft<2>(near)
                               : blend(near, load_samples(far_[c] + x / 2 + side));
    };
    const Words own = column(0);
    const Samples sums = Samples{blend(own, column(-side_)), blend(own, column(side_))} + rounding;
    return {hn::ShiftRight<4>(sums.even), hn::ShiftRight<4>(sums.odd)};
  }

  Subsampling shares_;
  const std::uint8_t* luma_;
  const std::uint8_t* near_[2];
  const std::uint8_t* far_[2];
  std::ptrdiff_t side_;
  int even_rounding_;
  int odd_rounding_;
};

/// To the right of the image, its last pixel repeats.
HWY_INLINE ByteVector with_last_repeated(ByteVector samples, std::size_t count) {
  const ByteTag tag;
  HWY_ALIGN std::uint8_t each[byte_lanes];
  hn::Store(samples, tag, each);
  return hn::IfThenElse(hn::FirstN(tag, count), samples, hn::Set(tag, each[count - 1]));
}

/// `sums` are of `shares.down` rows. The rounding alternates, so that it has no bias.
HWY_INLINE void store_chroma(Samples sums, Subsampling shares, std::uint8_t* row, std::size_t x) {
  const int down_bits = static_cast<int>(shares.down) - 1;
  if (shares.across == 2) {
    const Words rounding = hn::OddEven(words_of(down_bits + 1), words_of(down_bits));
    return store_samples(
        hn::ShiftRightSame(hn::Add(hn::Add(sums.even, sums.odd), rounding), down_bits + 1),
        row + x / 2);
  }
  if (shares.down == 2)
    sums = {hn::ShiftRight<1>(hn::Add(sums.even, words_of(1))),
            hn::ShiftRight<1>(hn::Add(sums.odd, words_of(1)))};
  hn::StoreU(sums.bytes(), ByteTag(), row + x);
}

/// Fills the `count` rows from `y` that share a row of chroma. rgb_at(dy, x) gives their pixels.
template <class Source>
HWY_INLINE void fill_rows(const JpegPlanes& planes, unsigned y, unsigned count,
                          const Source& rgb_at) {
  const Subsampling shares(planes.frame);
  const std::size_t width = planes.frame.components[0].width;
  std::uint8_t* const lumas[] = {planes.row(0, y), planes.row(0, y + count - 1)};
  std::uint8_t* const chromas[] = {planes.row(1, y / shares.down), planes.row(2, y / shares.down)};
  for (std::size_t x = 0; x < width; x += byte_lanes) {
    Samples sums[2] = {{words_of(0), words_of(0)}, {words_of(0), words_of(0)}};
    for (unsigned dy = 0; dy < count; ++dy) {
      Rgb rgb = rgb_at(dy, x);
      if (width - x < byte_lanes) [[unlikely]] {
        for (ByteVector& channel : rgb.of) channel = with_last_repeated(channel, width - x);
      }
      const Samples red = Samples::of(rgb.of[0]);
      const Samples green = Samples::of(rgb.of[1]);
      const Samples blue = Samples::of(rgb.of[2]);
      const Colours even = to_ycbcr(red.even, green.even, blue.even);
      const Colours odd = to_ycbcr(red.odd, green.odd, blue.odd);
      hn::StoreU(Samples{even.of[0], odd.of[0]}.bytes(), ByteTag(), lumas[dy] + x);
      for (unsigned c = 0; c < 2; ++c) sums[c] = sums[c] + Samples{even.of[c + 1], odd.of[c + 1]};
    }
    for (unsigned c = 0; c < 2; ++c)
      store_chroma(count < shares.down ? sums[c] + sums[c] : sums[c], shares, chromas[c], x);
  }
}

}  // namespace

void planes_to_pixels(const JpegPlanes& planes, unsigned y, unsigned count, std::uint8_t* pixels) {
  const std::size_t width = planes.frame.components[0].width;
  for (const unsigned end = y + count; y < end;
       ++y, pixels += planes.frame.component_count * width) {
    if (planes.frame.component_count == 1) {
      std::memcpy(pixels, planes.row(0, y), width);
      continue;
    }
    const Upsampler rgb_at(planes, y);
    std::uint8_t tail[3 * byte_lanes];
    for (std::size_t x = 0; x < width; x += byte_lanes) {
      const Rgb rgb = rgb_at(x);
      hn::StoreInterleaved3(rgb.of[0], rgb.of[1], rgb.of[2], ByteTag(),
                            width - x < byte_lanes ? tail : pixels + 3 * x);
    }
    std::memcpy(pixels + 3 * (width - width % byte_lanes), tail, 3 * (width % byte_lanes));
  }
}

void pixels_to_planes(const std::uint8_t* pixels, unsigned y, unsigned count,
                      const JpegPlanes& planes) {
  const jpeg::Component& luma = planes.frame.components[0];
  const std::size_t width = luma.width;
  if (planes.frame.component_count == 1) {
    for (unsigned dy = 0; dy < count; ++dy, pixels += width)
      std::fill_n(std::copy_n(pixels, width, planes.row(0, y + dy)), luma.pitch - width,
                  pixels[width - 1]);
    return;
  }
  const unsigned down = Subsampling(planes.frame).down;
  std::uint8_t tail[3 * byte_lanes] = {};
  for (unsigned done = 0; done < count; done += down) {
    fill_rows(planes, y + done, std::min(down, count - done),
              [&](unsigned dy, std::size_t x) HWY_ATTR {
                const std::uint8_t* from = pixels + 3 * ((done + dy) * width + x);
                if (width - x < byte_lanes) [[unlikely]]
                  from = static_cast<const std::uint8_t*>(std::memcpy(tail, from, 3 * (width - x)));
                Rgb rgb = Rgb::black();
                hn::LoadInterleaved3(ByteTag(), from, rgb.of[0], rgb.of[1], rgb.of[2]);
                return rgb;
              });
  }
}

Effect tone_planes(const JpegPlanes& in, const ToneTable& tone, unsigned y, unsigned count,
                   const JpegPlanes& out) {
  const ByteTag tag;
  const ByteTable table(tone);
  const std::size_t width = in.frame.components[0].width;
  const unsigned down = Subsampling(in.frame).down;
  const ByteVector everywhere = hn::Set(tag, 0xff);
  const ByteVector in_tail = hn::VecFromMask(tag, hn::FirstN(tag, width % byte_lanes));
  ByteVector changes = hn::Zero(tag);
  std::uint64_t kept = 0;
  for (unsigned done = 0; done < count; done += down) {
    const unsigned rows = std::min(down, count - done);
    const Upsampler sources[] = {{in, y + done}, {in, y + done + rows - 1}};
    fill_rows(out, y + done, rows, [&](unsigned dy, std::size_t x) HWY_ATTR {
      const ByteVector inside = width - x < byte_lanes ? in_tail : everywhere;
      Rgb rgb = sources[dy](x);
      for (ByteVector& channel : rgb.of) {
        const ByteVector toned = table(channel);
        kept += hn::CountTrue(tag, hn::And(table.keeps(channel), hn::MaskFromVec(inside)));
        changes = hn::OrAnd(changes, hn::Xor(toned, channel), inside);
        channel = toned;
      }
      return rgb;
    });
  }
  return {3 * width * count - kept, !hn::AllTrue(tag, hn::Eq(changes, hn::Zero(tag)))};
}

}  // namespace cudakit::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif

#if HWY_ONCE
namespace cudakit::cpu {

void planes_to_pixels(const JpegPlanes& planes, unsigned y, unsigned count, std::uint8_t* pixels) {
  CUDAKIT_DISPATCH_VECTORS(planes_to_pixels)(planes, y, count, pixels);
}

void pixels_to_planes(const std::uint8_t* pixels, unsigned y, unsigned count,
                      const JpegPlanes& planes) {
  CUDAKIT_DISPATCH_VECTORS(pixels_to_planes)(pixels, y, count, planes);
}

Effect tone_planes(const JpegPlanes& in, const ToneTable& tone, unsigned y, unsigned count,
                   const JpegPlanes& out) {
  return CUDAKIT_DISPATCH_VECTORS(tone_planes)(in, tone, y, count, out);
}

}  // namespace cudakit::cpu
#endif
