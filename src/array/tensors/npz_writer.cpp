// libzip asks for the members only when the archive is closed, so they wait in a Store until then.
#include <algorithm>
#include <deque>

#include "array/io/npy_header.hpp"
#include "array/tensors/libzip.hpp"
#include "array/tensors/tensor_file.hpp"
#include "base/errors.hpp"
#include "base/files/store.hpp"
#include "base/text/text.hpp"

namespace cudakit {
namespace {

class NpzWriter final : public TensorWriter {
 public:
  NpzWriter(const VectorOutput& output, std::vector<Tensor> tensors, TensorMetadata metadata,
            std::uint64_t memory)
      : path_(output.path),
        tensors_(std::move(tensors)),
        metadata_(std::move(metadata)),
        file_(output.path, output.permissions),
        members_(memory) {
    if (!file_.can_go_back())
      fail_usage("@output {}: a .npz cannot go to a pipe or be compressed; a .safetensors can",
                 path_);
    for (const Tensor& tensor : tensors_) {
      // libzip takes such a name for another encoding, or cuts it short.
      if (std::ranges::any_of(bytes_of(tensor.name), [](std::uint8_t byte) {
            return byte < ' ' && byte != '\t' && byte != '\n' && byte != '\r';
          }))
        fail("{}: a .npz cannot hold the name {}; a .safetensors can", path_,
             printable(tensor.name));
    }
  }

  void next_array() override {
    starts_.push_back(members_.size());
    write(bytes_of(format_npy_header(tensors_[starts_.size() - 1].outline)));
  }

  void write(Bytes elements) override { members_.append(elements); }

  void commit() override {
    starts_.push_back(members_.size());
    file_.require_room(members_.size());
    std::deque<ZipSource> sources;
    ZipSource::Archive archive = add_output(sources).open_archive(path_);
    bool succeeded = true;
    for (std::size_t k = 0; k < tensors_.size() && succeeded; ++k) {
      const auto read = [this, k](std::uint64_t offset, std::span<std::uint8_t> into) {
        members_.read(starts_[k] + offset, into);
      };
      succeeded = sources.emplace_back(starts_[k + 1] - starts_[k], read)
                      .add_to(archive.get(), tensors_[k].name + ".npy");
    }
    for (const auto& [key, text] : metadata_) {
      if (key != zip_comment_key || text.size() > UINT16_MAX) continue;
      libzip().zip_set_archive_comment(archive.get(), text.c_str(),
                                       static_cast<zip_uint16_t>(text.size()));
    }
    if (!succeeded || libzip().zip_close(archive.get()) != 0) {
      for (const ZipSource& source : sources) source.rethrow_failure();
      fail("{}: cannot write: {}", path_, libzip().zip_strerror(archive.get()));
    }
    [[maybe_unused]] const zip_t* closed = archive.release();
    flush();
    file_.commit();
  }

 private:
  /// libzip writes a few kilobytes at a time, and goes back to each member's header.
  ZipSource& add_output(std::deque<ZipSource>& sources) {
    return sources.emplace_back(0, nullptr, [this](std::uint64_t offset, Bytes bytes) {
      constexpr std::size_t worth_a_call = 1 << 19;
      if (offset != pending_at_ + pending_.size() || pending_.size() > worth_a_call) {
        flush();
        pending_at_ = offset;
      }
      pending_ += text_of(bytes);
    });
  }

  void flush() {
    file_.seek(pending_at_);
    file_.write(bytes_of(pending_));
    pending_.clear();
  }

  std::string path_;
  std::vector<Tensor> tensors_;
  TensorMetadata metadata_;
  PackedOutput file_;
  Store members_;
  std::vector<std::uint64_t> starts_;
  std::string pending_;
  std::uint64_t pending_at_ = 0;
};

}  // namespace

std::unique_ptr<TensorWriter> create_npz(const VectorOutput& output, std::vector<Tensor> tensors,
                                         const TensorMetadata& metadata, std::uint64_t memory) {
  return std::make_unique<NpzWriter>(output, std::move(tensors), metadata, memory);
}

}  // namespace cudakit
