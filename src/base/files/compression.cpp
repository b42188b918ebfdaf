#include "base/files/compression.hpp"

#include <algorithm>
#include <array>
#include <future>
#include <stdexcept>

#include "base/errors.hpp"
#include "base/text/text.hpp"

namespace cudakit {
namespace {

constexpr std::array compressions{&gzip_compression, &zstd_compression};
constexpr std::size_t coded_bytes = 1 << 17;

class Decompressor {
 public:
  Decompressor(InputFile file, const Compressor& compression, std::size_t ahead,
               std::shared_ptr<TaskQueue> unpackers)
      : unpackers_(std::move(unpackers)),
        file_(std::move(file)),
        format_(compression.name),
        decoder_(compression.decoder()),
        most_ahead_(std::max(ahead, coded_bytes)),
        next_(std::async(std::launch::deferred, [this] { return decode(coded_bytes); })) {}
  Decompressor(const Decompressor&) = delete;
  Decompressor& operator=(const Decompressor&) = delete;
  ~Decompressor() {
    if (next_.valid() && block_.size() > 0) next_.wait();
  }

  std::size_t read(std::span<std::uint8_t> into) {
    if (ready_.empty() && next_.valid()) {
      block_ = next_.get();
      ready_ = block_.span();
      if (!ended_) {
        const auto task = std::make_shared<std::packaged_task<Buffer()>>(
            [this, size = std::min(4 * block_.size(), most_ahead_)] { return decode(size); });
        std::future<Buffer> next = task->get_future();
        unpackers_->add([task] { (*task)(); });
        next_ = std::move(next);
      }
    }
    const std::size_t count = std::min(into.size(), ready_.size());
    std::copy_n(ready_.data(), count, into.data());
    ready_ = ready_.subspan(count);
    return count;
  }

 private:
  Buffer decode(std::size_t size) try {
    Buffer block(size);
    std::span out = block.span();
    while (!out.empty() && !ended_) {
      if (unread_.empty()) unread_ = coded_.span().first(file_.read(coded_.span()));
      const bool is_last = unread_.empty();
      const std::size_t room = out.size();
      if (!is_last || !is_whole_) is_whole_ = decoder_->advance(unread_, out, is_last);
      ended_ = is_last && out.size() == room;
    }
    if (ended_ && !is_whole_)
      fail("{}: cannot unpack: the {} data is cut short", file_.name(), format_);
    block.resize(size - out.size());
    return block;
  } catch (const std::invalid_argument& cause) {
    fail("{}: cannot unpack: the {} data is corrupt: {}", file_.name(), format_, cause.what());
  }

  std::shared_ptr<TaskQueue> unpackers_;
  InputFile file_;
  std::string_view format_;
  std::unique_ptr<Coder> decoder_;
  std::size_t most_ahead_;
  Buffer coded_{coded_bytes};
  Bytes unread_;
  bool is_whole_ = false;
  bool ended_ = false;
  Buffer block_;
  Bytes ready_;
  std::future<Buffer> next_;
};

}  // namespace

const Compressor* compression_of(InputFile& file) {
  const Bytes start = file.peek(4);
  for (const Compressor* compression : compressions) {
    if (start.size() == 4 && compression->starts(start)) return compression;
  }
  return nullptr;
}

const Compressor* compression_named_by(std::string_view path) {
  for (const Compressor* compression : compressions) {
    if (extension_of(path) == compression->extension) return compression;
  }
  return nullptr;
}

std::string_view without_compression(std::string_view path) {
  return compression_named_by(path) != nullptr ? path.substr(0, path.rfind('.')) : path;
}

InputFile decompressed(InputFile file, const Compressor& compression, std::size_t ahead,
                       std::shared_ptr<TaskQueue> unpackers) {
  std::string name = file.name();
  const auto state =
      std::make_shared<Decompressor>(std::move(file), compression, ahead, std::move(unpackers));
  return {std::move(name), [state](std::span<std::uint8_t> into) { return state->read(into); }};
}

void compress(Coder& encoder, Bytes bytes, bool is_last, const std::function<void(Bytes)>& take) {
  const Buffer coded(coded_bytes);
  for (bool is_whole = false; is_last ? !is_whole : !bytes.empty();) {
    std::span out = coded.span();
    is_whole = encoder.advance(bytes, out, is_last);
    take(coded.span().first(coded.size() - out.size()));
  }
}

}  // namespace cudakit
