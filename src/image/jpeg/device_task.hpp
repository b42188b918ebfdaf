// From libjpeg-turbo's reading of a file's header to what the GPU's stages need to know.
#pragma once

#include "codec/jpeg/wave.hpp"
#include "image/jpeg/encoder.hpp"
#include "image/jpeg/segments.hpp"

namespace cudakit::jpeg {

using OutputTables = std::array<TableSpec, output_tables>;

/// Null if the stages can take the file.
const char* why_not_on_gpu(const Structure& file, const Decoder& decoder);

/// All but what lies in device memory. Fails on a table that libjpeg-turbo would refuse.
ImageTask describe_task(const Decoder& decoder, const Encoder& encoder);

OutputTables tables_of(const Encoder& encoder);
void set_tables(Encoder& encoder, const OutputTables& tables);

}  // namespace cudakit::jpeg
