#pragma once

#include "base/files/compression.hpp"
#include "base/files/output_file.hpp"

namespace cudakit {

/// An OutputFile that is compressed if its name says so.
class PackedOutput {
 public:
  PackedOutput(const std::string& path, mode_t permissions) : file_(path, {permissions}) {
    if (const Compressor* compression = compression_named_by(path))
      encoder_ = compression->encoder();
  }

  void write(Bytes bytes) { encoder_ ? encode(bytes, false) : file_.write(bytes); }
  void require_room(std::uint64_t bytes) const { file_.require_room(encoder_ ? 0 : bytes); }
  [[nodiscard]] bool can_go_back() const { return !encoder_ && file_.can_go_back(); }
  /// Of a file that can go back.
  void seek(std::uint64_t offset) { file_.seek(offset); }

  void commit() {
    if (encoder_) encode({}, true);
    file_.commit();
  }

 private:
  void encode(Bytes bytes, bool is_last) {
    compress(*encoder_, bytes, is_last, [&](Bytes coded) { file_.write(coded); });
  }

  OutputFile file_;
  std::unique_ptr<Coder> encoder_;
};

}  // namespace cudakit
