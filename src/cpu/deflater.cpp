// A general deflater spends its time on matches that, in a photo, are no shorter than the literals
// that they replace. This one probes four candidates: the pixel before, the row above, and the
// last strings with the same hash of eight bytes and of three. It takes a match only if that is
// likely to save bits. The long hash does the work of zlib's chains in dithering, where any three
// bytes have just occurred.
//
// Probes must earn their keep: each match is credit for some more. While there is credit, as all
// through a screenshot, every place is probed. With none, as in a photo, vectors pick the few
// places that are worth a probe.
#include "cpu/deflater.hpp"

#include <bit>
#include <cstring>
#include <vector>

#include "block/team.hpp"
#include "codec/deflate/block_codes.hpp"
#include "codec/deflate/match_costs.hpp"
#include "cpu/dispatch.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/deflater.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#ifndef CUDAKIT_DEFLATER_ONCE
#define CUDAKIT_DEFLATER_ONCE
namespace cudakit::cpu {
namespace {

using deflate::Bits;
using Team = SerialTeam<deflate::deflate_threads>;

/// Some literals, and the match after them. The last has no match.
struct Sequence {
  unsigned literals;
  std::uint16_t length;
  std::uint16_t distance;
};

struct Parse {
  std::vector<Sequence> sequences;
  deflate::SymbolCounts counts{};
};

// These are not worth a copy for each instruction set.

[[gnu::noinline]] void guess_costs(Bytes bytes, deflate::MatchCosts& costs) {
  constexpr std::size_t stride = 61;
  unsigned counts[256] = {};
  for (std::size_t k = 0; k < bytes.size(); k += stride) ++counts[bytes[k]];
  costs.start(Team(), counts, static_cast<unsigned>(bytes.size() / stride + 1));
}

[[gnu::noinline]] void learn_costs(const deflate::SymbolCounts& counts,
                                   deflate::MatchCosts& costs) {
  costs.learn(Team(), counts);
}

}  // namespace
}  // namespace cudakit::cpu
#endif

HWY_BEFORE_NAMESPACE();
namespace cudakit::cpu::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;
namespace {

HWY_INLINE std::uint64_t eight_at(const std::uint8_t* bytes) {
  std::uint64_t word = 0;
  std::memcpy(&word, bytes, sizeof word);
  return word;
}

/// How many bytes are alike, up to `most`.
HWY_INLINE unsigned common_length(const std::uint8_t* a, const std::uint8_t* b, unsigned most) {
  const hn::CappedTag<std::uint8_t, 32> tag;
  unsigned length = 0;
  for (; length < most; length += static_cast<unsigned>(hn::MaxLanes(tag))) {
    const auto first =
        hn::FindFirstTrue(tag, hn::Ne(hn::LoadU(tag, a + length), hn::LoadU(tag, b + length)));
    if (first >= 0) return std::min(length + static_cast<unsigned>(first), most);
  }
  return most;
}

constexpr unsigned scanned_places = 56;

/// To the first of the next `scanned_places` that is worth a probe, or past them. That is where
/// eight bytes repeat the pixel before, or where a hash of four has one value in 128. Such places
/// are the same in each copy of a texture, so the copies find each other.
HWY_INLINE unsigned distance_to_probe(const std::uint8_t* bytes, unsigned pixel_bytes) {
  const hn::CappedTag<std::uint8_t, 64> tag;
  const auto bits_of = [&](auto mask) HWY_ATTR {
    std::uint64_t bits = 0;
    hn::StoreMaskBits(tag, mask, reinterpret_cast<std::uint8_t*>(&bits));
    return bits;
  };
  std::uint64_t alike = 0;
  std::uint64_t chosen = std::uint64_t{1} << scanned_places;
  for (unsigned k = 0; k < 64; k += static_cast<unsigned>(hn::MaxLanes(tag))) {
    auto hash = hn::LoadU(tag, bytes + k);
    alike |= bits_of(hn::Eq(hash, hn::LoadU(tag, bytes + k - pixel_bytes))) << k;
    for (unsigned next = 1; next < 4; ++next) {
      hash = hn::Add(hash, hash);
      hash = hn::Xor(hn::Add(hash, hash), hn::LoadU(tag, bytes + k + next));
    }
    chosen |= bits_of(hn::Eq(hn::Add(hash, hash), hn::Set(tag, 0x9c))) << k;
  }
  for (const unsigned run : {1U, 2U, 4U}) alike &= alike >> run;
  return static_cast<unsigned>(std::countr_zero(alike | chosen));
}

/// Where strings of that length last began. Positions are kept in 16 bits, so an old one is only a
/// poor candidate.
template <unsigned Length>
class HashTable {
 public:
  /// Returns the distance to the last string that had the same hash.
  HWY_INLINE unsigned enter(const std::uint8_t* bytes, unsigned position) {
    const std::uint64_t slot =
        (eight_at(bytes + position) << (64 - 8 * Length)) * 0x9e3779b97f4a7c15 >> (64 - bits);
    return static_cast<std::uint16_t>(
        position - std::exchange(positions_[slot], static_cast<std::uint16_t>(position)));
  }

 private:
  static constexpr unsigned bits = 14;
  std::uint16_t positions_[1 << bits] = {};
};

class Parser {
 public:
  explicit Parser(const FilteredBand& band)
      : bytes_(band.bytes.data()),
        size_(static_cast<unsigned>(band.bytes.size())),
        pixel_bytes_(band.pixel_bytes),
        row_bytes_(band.row_bytes) {
    guess_costs(band.bytes, costs_);
  }

  Parse run() && {
    constexpr unsigned learning_interval = 1 << 15;
    for (unsigned position = 1; position < size_;) {
      position = search(position, std::min(position + learning_interval, size_));
      count_literals(std::min(position, size_));
      learn_costs(parse_.counts, costs_);
    }
    count_literals(size_);
    parse_.sequences.push_back({size_ - anchor_, 0, 0});
    parse_.counts.literals[deflate::end_of_block] = 1;
    // A byte that the sample missed needs a code too.
    for (unsigned byte = 0; byte < 256 && has_sampled_; ++byte) ++parse_.counts.literals[byte];
    return std::move(parse_);
  }

 private:
  static constexpr unsigned most_credit = 2048;

  struct Match {
    unsigned length;
    unsigned distance;
  };

  HWY_INLINE Match best_at(unsigned position) {
    const unsigned least = credit_ > 0 ? deflate::shortest_match : 8;
    const std::uint8_t* const here = bytes_ + position;
    const unsigned reach = std::min(position, deflate::window);
    Match best{least - 1, 0};
    unsigned most = size_ - position;
    for (const unsigned distance : {pixel_bytes_, row_bytes_, long_strings_.enter(bytes_, position),
                                    credit_ > 0 ? short_strings_.enter(bytes_, position) : 0}) {
      const std::uint64_t differences =
          distance - 1 < reach ? eight_at(here) ^ eight_at(here - distance) : 1;
      if (differences << (64 - 8 * least) == 0) {
        if (const unsigned length = common_length(here, here - distance, most);
            length > best.length)
          best = {length, distance};
        if (best.length >= deflate::longest_match) break;
      }
      // Only a run is so cheap to go on with that it needs no second look.
      most = std::min(most, deflate::longest_match);
    }
    return best;
  }

  /// Takes the best match at this place, if it pays.
  HWY_INLINE bool probe(unsigned position) {
    Match match = best_at(position);
    credit_ -= credit_ > 0 ? 1 : 0;
    if (match.distance == 0) return false;
    // The match may have begun at a place that was passed over.
    for (; position > std::max(counted_, match.distance) &&
           bytes_[position - 1] == bytes_[position - 1 - match.distance];
         --position)
      ++match.length;
    const int saving =
        costs_.saving(eight_at(bytes_ + position), std::min(match.length, deflate::longest_match),
                      match.distance);
    if (saving <= 0) return false;
    take(position, match);
    credit_ = std::min(credit_ + credit_for(match, static_cast<unsigned>(saving)), most_credit);
    return true;
  }

  /// The vectors find a run with no credit, so the runs in a photo's sky earn little. Any other
  /// match earns two probes however little it saves: dithering is all short matches.
  [[nodiscard]] HWY_INLINE unsigned credit_for(Match match, unsigned saving) const {
    const unsigned bytes_saved = saving / (8 * deflate::MatchCosts::bit);
    return match.distance == pixel_bytes_ ? bytes_saved / 4 : bytes_saved + 2;
  }

  /// Returns where it stopped, at or past `end`.
  unsigned search(unsigned position, unsigned end) {
    while (position < end) {
      position = probe(position) ? anchor_ : position + 1;
      for (unsigned passed = scanned_places;
           passed == scanned_places && credit_ == 0 && position < end; position += passed)
        passed = distance_to_probe(bytes_ + position, pixel_bytes_);
    }
    return position;
  }

  HWY_INLINE void take(unsigned start, Match match) {
    count_literals(start);
    unsigned literals = start - anchor_;
    anchor_ = counted_ = start + match.length;
    // A later string most often repeats one that began near the start or the end of this.
    constexpr unsigned near = 8;
    for (unsigned position = start + 1; credit_ > 0 && position < anchor_; ++position) {
      if (position == start + near) position = std::max(position, anchor_ - near);
      long_strings_.enter(bytes_, position);
      short_strings_.enter(bytes_, position);
    }
    const unsigned distance_symbol = deflate::distance_symbol(match.distance);
    for (unsigned left = match.length; left > 0; literals = 0) {
      const unsigned length =
          left <= deflate::longest_match
              ? left
              : std::min(deflate::longest_match, left - deflate::shortest_match);
      parse_.sequences.push_back({literals, static_cast<std::uint16_t>(length),
                                  static_cast<std::uint16_t>(match.distance)});
      ++parse_.counts.literals[deflate::length_symbol(length)];
      ++parse_.counts.distances[distance_symbol];
      left -= length;
    }
  }

  /// In a photo, a sample of the literals gives as good a code as all of them.
  HWY_INLINE void count_literals(unsigned end) {
    const unsigned stride = credit_ > 0 || end - counted_ < 32 ? 1 : 7;
    for (unsigned k = counted_ + stride / 2; k < end; k += stride)
      parse_.counts.literals[bytes_[k]] += stride;
    has_sampled_ |= stride > 1;
    counted_ = end;
  }

  const std::uint8_t* bytes_;
  unsigned size_;
  unsigned pixel_bytes_;
  unsigned row_bytes_;
  unsigned anchor_ = 0;   ///< The end of the last match.
  unsigned counted_ = 0;  ///< The end of what is in the counts.
  unsigned credit_ = 512;
  bool has_sampled_ = false;
  Parse parse_;
  deflate::MatchCosts costs_;
  HashTable<8> long_strings_;
  HashTable<deflate::shortest_match> short_strings_;
};

struct BitWriter {
  std::uint8_t* next;
  std::uint64_t bits = 0;
  unsigned count = 0;

  HWY_INLINE void put(std::uint64_t value, unsigned length) {
    bits |= value << count;
    count += length;
  }
  HWY_INLINE void put(Bits code) { put(code.value, code.count); }
  /// There is room for 56 bits after it.
  HWY_INLINE void flush() {
    std::memcpy(next, &bits, sizeof bits);
    next += count / 8;
    bits >>= count & 56;
    count %= 8;
  }

  void put_stored_block(Bytes bytes, bool is_last) {
    put(is_last ? 1 : 0, 3);
    count = (count + 7) & ~7U;
    put(bytes.size() | (bytes.size() ^ 0xffff) << 16, 32);
    flush();
    next = std::copy(bytes.begin(), bytes.end(), next);
  }
};

[[gnu::flatten]] HWY_NOINLINE void build_codes(const deflate::SymbolCounts& counts,
                                               deflate::BlockCodes& codes) {
  codes.build(Team(), counts);
}

HWY_NOINLINE std::uint8_t* write_coded(const FilteredBand& band, const Parse& parse,
                                       std::uint8_t* out) {
  deflate::BlockCodes codes;
  build_codes(parse.counts, codes);
  Bits literals[257] = {};  // The last stands for no byte.
  Bits lengths[deflate::longest_match + 1];
  for (unsigned byte = 0; byte < 256; ++byte) {
    literals[byte] = codes.literal_bits(byte);
    lengths[deflate::shortest_match + byte] = codes.length_bits(deflate::shortest_match + byte);
  }
  BitWriter header{out};
  codes.write_header(band.is_last, [&](Bits bits) HWY_ATTR {
    header.put(bits);
    header.flush();
  });
  BitWriter writer = header;  // A copy stays in registers.
  const std::uint8_t* next = band.bytes.data();
  for (const Sequence sequence : parse.sequences) {
    const std::uint8_t* const end = next + sequence.literals;
    for (; end - next >= 3; next += 3) {
      const Bits a = literals[next[0]];
      const Bits b = literals[next[1]];
      const Bits c = literals[next[2]];
      writer.put((std::uint64_t{c.value} << b.count | b.value) << a.count | a.value,
                 a.count + b.count + c.count);
      writer.flush();
    }
    writer.put(literals[end - next > 0 ? next[0] : 256]);
    writer.put(literals[end - next > 1 ? next[1] : 256]);
    writer.flush();
    if (sequence.length == 0) break;
    writer.put(lengths[sequence.length]);
    writer.put(codes.distance_bits(sequence.distance));
    writer.flush();
    next = end + sequence.length;
  }
  writer.put(codes.end_bits());
  writer.flush();
  if (!band.is_last) writer.put_stored_block({}, false);  // It ends on a byte.
  return writer.next + (writer.count > 0 ? 1 : 0);
}

}  // namespace

std::size_t deflate_band(const FilteredBand& band, std::uint8_t* out) {
  constexpr std::size_t longest_stored = 0xffff;
  const auto coded = static_cast<std::size_t>(write_coded(band, Parser(band).run(), out) - out);
  if (coded <= band.bytes.size()) return coded;
  BitWriter writer{out};
  for (Bytes rest = band.bytes; !rest.empty();) {
    const Bytes part = rest.first(std::min(rest.size(), longest_stored));
    rest = rest.subspan(part.size());
    writer.put_stored_block(part, band.is_last && rest.empty());
  }
  return static_cast<std::size_t>(writer.next - out);
}

}  // namespace cudakit::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cudakit::cpu {

std::size_t deflate_band(const FilteredBand& band, std::uint8_t* out) {
  return CUDAKIT_DISPATCH(deflate_band)(band, out);
}

}  // namespace cudakit::cpu
#endif
