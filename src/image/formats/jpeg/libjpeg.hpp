// libjpeg-turbo's state, with its errors as exceptions and its warnings collected.
#pragma once

#include <cstdio>  // jpeglib.h needs it first.
#include <map>
#include <string>

// clang-format off
#include <jpeglib.h>
#include <jerror.h>
// clang-format on

#include "image/pixels/pixels.hpp"

namespace cudakit::jpeg {

/// A warning of blocks that libjpeg had to make up is an error.
struct Messages : jpeg_error_mgr {
  std::map<int, std::string> warnings;  ///< The first with each code.
  std::size_t skipped_bytes = 0;        ///< That lay before a marker, and belong to nothing.

  Messages();
  [[nodiscard]] bool ran_out() const { return warnings.contains(JWRN_JPEG_EOF); }
};

[[noreturn]] void fail_as_cut_short();

template <class State>
struct Handle {
  Messages messages;
  State state{};

  Handle() { state.err = &messages; }
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;
  ~Handle() { jpeg_destroy(reinterpret_cast<j_common_ptr>(&state)); }
};

std::vector<JSAMPROW> row_pointers(const Pixels& pixels, std::size_t first, std::size_t count);

}  // namespace cudakit::jpeg
