// libheif, loaded on first use.
#pragma once

#include <libheif/heif.h>

#include <memory>

#include "base/shared_library.hpp"

namespace cudakit::heif {

struct Library {
  SharedLibrary library{"libheif.so.1", "reading HEIC and AVIF", "libheif1"};
  CUDAKIT_IMPORT(heif_init);
  CUDAKIT_IMPORT(heif_have_decoder_for_format);
  CUDAKIT_IMPORT(heif_context_alloc);
  CUDAKIT_IMPORT(heif_context_free);
  CUDAKIT_IMPORT(heif_context_read_from_memory_without_copy);
  CUDAKIT_IMPORT(heif_context_set_maximum_image_size_limit);
  CUDAKIT_IMPORT(heif_context_set_max_decoding_threads);
  CUDAKIT_IMPORT(heif_context_get_primary_image_handle);
  CUDAKIT_IMPORT(heif_image_handle_release);
  CUDAKIT_IMPORT(heif_image_handle_get_width);
  CUDAKIT_IMPORT(heif_image_handle_get_height);
  CUDAKIT_IMPORT(heif_image_handle_get_luma_bits_per_pixel);
  CUDAKIT_IMPORT(heif_image_handle_get_list_of_metadata_block_IDs);
  CUDAKIT_IMPORT(heif_image_handle_get_metadata_size);
  CUDAKIT_IMPORT(heif_image_handle_get_metadata);
  CUDAKIT_IMPORT(heif_nclx_color_profile_free);
  CUDAKIT_IMPORT(heif_decode_image);
  CUDAKIT_IMPORT(heif_image_release);
  CUDAKIT_IMPORT(heif_image_has_channel);
  CUDAKIT_IMPORT(heif_image_get_width);
  CUDAKIT_IMPORT(heif_image_get_height);
  CUDAKIT_IMPORT(heif_image_get_bits_per_pixel_range);
  CUDAKIT_IMPORT(heif_image_get_plane_readonly);
  CUDAKIT_IMPORT(heif_image_get_nclx_color_profile);
};

const Library& libheif();

/// Some systems install libheif without its decoders. Fails if it lacks the one for that item type.
void require_decoder(std::string_view type);

/// Fails with libheif's own words.
void check(const heif_error& error);

template <class Object>
using Owned = std::unique_ptr<Object, void (*)(Object*)>;

}  // namespace cudakit::heif
