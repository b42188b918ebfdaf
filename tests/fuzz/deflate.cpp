// The cores' deflater, and the GPU's inflater and deflater on one CPU thread, against zlib and
// libdeflate.
#include <libdeflate.h>
#include <zlib.h>

#include <algorithm>
#include <cstdlib>
#include <vector>

#include "base/byte_order.hpp"
#include "codec/deflate/deflater.hpp"
#include "codec/deflate/inflater.hpp"
#include "cpu/deflater.hpp"

namespace cudakit {
namespace {

using ByteVector = std::vector<std::uint8_t>;

void require(bool holds) {
  if (!holds) std::abort();
}

/// In an allocation of its own, so that ASan sees a read past the padding.
struct Padded {
  std::vector<std::uint32_t> storage;
  ByteStream words;

  explicit Padded(Bytes bytes)
      : storage((bytes.size() + ByteStream::padding) / 4, ~0U),
        words{storage.data(), static_cast<unsigned>(bytes.size())} {
    std::ranges::copy(bytes, reinterpret_cast<std::uint8_t*>(storage.data()));
  }
};

/// The input is raw deflate data. It gets the header and checksum of whatever zlib makes of it.
void check_inflate(ByteVector raw) {
  ByteVector expected(1 << 18);
  z_stream state{};
  inflateInit2(&state, -15);
  state.next_in = raw.data();
  state.avail_in = static_cast<uInt>(raw.size());
  state.next_out = expected.data();
  state.avail_out = static_cast<uInt>(expected.size());
  const bool sound = inflate(&state, Z_FINISH) == Z_STREAM_END;
  expected.resize(state.total_out);
  if (sound) raw.resize(state.total_in);
  inflateEnd(&state);

  const std::string stream = "\x78\x01" + std::string(text_of(raw)) +
                             big_endian(adler32_z(1, expected.data(), expected.size()), 4);
  static deflate::Inflater inflater;
  ByteVector found(expected.size() + ByteStream::padding);
  std::vector<deflate::Inflater::Listed> list(
      deflate::Inflater::most_listed(stream.size(), expected.size()));
  const bool accepted =
      inflater.run(SerialTeam<deflate::Inflater::threads>(), Padded(bytes_of(stream)).words,
                   found.data(), static_cast<unsigned>(expected.size()), list.data());
  found.resize(expected.size());
  if (sound && raw.size() < 1024) require(accepted);  // Too short to be declined as slow.
  if (!accepted || found.empty()) return;
  require(found == expected);
  static libdeflate_decompressor* const on_cpu = libdeflate_alloc_decompressor();
  require(libdeflate_zlib_decompress(on_cpu, stream.data(), stream.size(), found.data(),
                                     found.size(), nullptr) == LIBDEFLATE_SUCCESS);
}

void require_round_trip(Bytes data, Bytes blocks, std::uint32_t adler) {
  const std::string stream = "\x78\x01" + std::string(text_of(blocks)) + big_endian(adler, 4);
  ByteVector found(data.size());
  uLongf size = found.size();
  require(uncompress(found.data(), &size, bytes_of(stream).data(), stream.size()) == Z_OK);
  require(size == data.size() && std::ranges::equal(found, data));
}

void check_band(Bytes data) {
  constexpr std::size_t margin = cpu::FilteredBand::margin;
  ByteVector padded(data.size() + 2 * margin);
  std::ranges::copy(data, &padded[margin]);
  ByteVector out(cpu::deflate_bound(data.size()));
  out.resize(cpu::deflate_band(
      {Bytes(padded).subspan(margin, data.size()), 1U + data[0] % 8, 2U + data.back(), true},
      out.data()));
  require_round_trip(data, out, libdeflate_adler32(1, data.data(), data.size()));
}

void check_deflate(Bytes data) {
  static deflate::Deflater deflater;
  static deflate::Cells cells;
  const Padded input(data);
  std::vector<unsigned> out((data.size() + deflate::piece_slack) / 4);
  const deflate::Piece piece{input.words,      0,   input.words.size, 1U + data[0] % 8,
                             2U + data.back(), true};
  const auto result =
      deflater.run(SerialTeam<deflate::Deflater::threads>(), piece, cells, out.data());
  require_round_trip(data, {reinterpret_cast<const std::uint8_t*>(out.data()), result.size},
                     result.adler);
}

}  // namespace
}  // namespace cudakit

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  if (size == 0 || size > cudakit::deflate::piece_size) return 0;
  cudakit::check_inflate({data, data + size});
  cudakit::check_deflate({data, size});
  cudakit::check_band({data, size});
  return 0;
}
