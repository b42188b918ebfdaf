#pragma once

#include "array/array.hpp"
#include "base/output_file.hpp"
#include "base/thread_pool.hpp"

namespace cudakit {

/// In the format that `output` names, or else the one that its extension implies.
void write_array(const Array& array, const VectorOutput& output, OutputFile& file,
                 ThreadPool& pool);

}  // namespace cudakit
