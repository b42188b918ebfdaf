// From libjpeg-turbo's reading of a file's headers to what the GPU's stages need to know. The
// records lack all that lies in device memory.
#pragma once

#include "codec/jpeg/wave.hpp"
#include "image/formats/jpeg/encoder.hpp"
#include "image/formats/jpeg/segments.hpp"

namespace cudakit::jpeg {

/// So that every sample's position fits 32 bits.
constexpr std::uint64_t most_gpu_pixels = 1 << 28;

/// Null if the stages can take the file, as far as its first scan shows.
const char* why_not_on_gpu(const Structure& file, const Decoder& decoder);

/// Fails on a table that libjpeg-turbo would refuse.
Input describe_input(const Frame& frame, const Decoder& decoder);

/// Of a progressive file. Fails unless they are regular, and together give every bit.
std::vector<InputScan> read_scan_headers(const Frame& frame, const Structure& file);

Output describe_output(const Frame& frame, const Encoder& encoder);

/// The encoder's own.
std::vector<TableSpec> tables_of(const Encoder& encoder, const Output& output);

}  // namespace cudakit::jpeg
