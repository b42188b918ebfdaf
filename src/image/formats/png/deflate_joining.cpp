#include "image/formats/png/deflate_joining.hpp"

#include <algorithm>
#include <cstring>
#include <stdexcept>

#include "block/team.hpp"
#include "codec/deflate/block_decoder.hpp"

namespace cudakit::png {
namespace {

using deflate::BlockType;
using deflate::Token;

struct PaddedBits {
  const std::uint8_t* bytes;

  [[nodiscard]] std::uint64_t peek(unsigned position) const {
    std::uint64_t bits = 0;
    std::memcpy(&bits, bytes + position / 8, sizeof bits);
    return bits >> position % 8;
  }
};

unsigned end_of_block(const deflate::BlockDecoder& block, PaddedBits input) {
  unsigned position = block.body();
  if (block.type() == BlockType::stored) return position + 8 * block.stored_length();
  Token token{block.type() == BlockType::invalid ? Token::invalid : Token::literal, 0, 0, 0};
  while (token.kind < Token::end) {
    token = block.decode(input.peek(position));
    position += token.bits;
  }
  if (token.kind == Token::invalid) throw std::logic_error("libdeflate wrote an unreadable stream");
  return position;
}

}  // namespace

std::size_t leave_open(std::span<std::uint8_t> buffer, std::size_t end) {
  std::ranges::fill(buffer.subspan(end, joint_room), 0);
  // Blocks do not say how long they are, so finding the last means reading every token.
  const PaddedBits input{buffer.data()};
  deflate::BlockDecoder block{};
  unsigned position = 0;
  unsigned header = 0;
  do {
    header = position;
    block.read_header(SerialTeam<1>(), input, header);
    position = end_of_block(block, input);
  } while (!block.is_last());
  buffer[header / 8] ^= static_cast<std::uint8_t>(1U << header % 8);

  // Three zero bits, padding, a length of 0, and its complement.
  buffer[position / 8] &= static_cast<std::uint8_t>((1U << position % 8) - 1);
  const std::size_t length_at = divide_up(position + 3, 8);
  buffer[length_at + 2] = buffer[length_at + 3] = 0xff;
  return length_at + 4;
}

}  // namespace cudakit::png
