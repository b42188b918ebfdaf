#pragma once

#include "image/batch/resumption.hpp"

namespace cudakit::batch {

/// Puts a file's output in its place, whole or not at all, with its backup and its record.
void write_output(const ImageFiles& request, const Item& item, Bytes input, const Rope& output,
                  Resumption& resumption);

/// For a dry run: fails where that would, as far as shows without writing.
void check_output(const ImageFiles& request, const Item& item);

}  // namespace cudakit::batch
