#pragma once

#include <algorithm>
#include <map>

#include "base/threads/stage.hpp"
#include "block/byte_stream.hpp"
#include "gpu/codec_device.hpp"
#include "pixel/tone_table.hpp"

namespace cudakit::gpu {

/// Lays a wave out in a lane's memory. What the host sends lies together at the start, so that it
/// goes in a few large copies however small the images are. Scratch is taken from the end.
class WaveMemory {
 public:
  static constexpr std::size_t alignment = 32;  ///< The unit in which a GPU moves memory.

  /// What a buffer takes up: each is aligned, and readable a little past its end.
  static constexpr std::size_t padded(std::size_t bytes) {
    return divide_up(bytes + ByteStream::padding, alignment) * alignment;
  }
  static constexpr std::size_t tone_bytes(unsigned depth) {
    return padded(depth > 8 ? 2 << 16 : 1 << 8);
  }

  /// `bytes` is at least the sum of the padded sizes.
  WaveMemory(CodecLane& lane, std::size_t bytes, ThreadPool& pool, Report& report)
      : lane_(lane),
        pool_(pool),
        report_(report),
        base_(timed("allocate", report.timing_ms.upload, [&] { return lane.reserve(bytes); })),
        kept_(base_ + bytes / alignment * alignment) {}

  [[nodiscard]] CodecLane& lane() const { return lane_; }

  template <class T>
  T* scratch(std::size_t count) {
    scratch_ -= padded(count * sizeof(T));
    return reinterpret_cast<T*>(scratch_);
  }

  /// The contents must last until run(). Zeros fill the rest of the `room`.
  std::uint8_t* send(const Rope& contents, std::size_t room) {
    static constexpr std::uint8_t zeros[4096] = {};
    const std::size_t at = sent_.size();
    for (const Bytes part : contents.parts()) sent_.refer(part);
    while (const std::size_t gap = at + padded(room) - sent_.size())
      sent_.refer({zeros, std::min(gap, sizeof zeros)});
    return start_ + at;
  }

  template <class T>
  T* send(std::span<const T> values) {
    return reinterpret_cast<T*>(send(rope_of(values), values.size_bytes()));
  }

  template <class T>
  T* zeros(std::size_t count) {
    return reinterpret_cast<T*>(send({}, count * sizeof(T)));
  }

  /// Images with the same table share one copy.
  const void* send_table(const void* table, std::size_t size) {
    const void*& sent = tables_[table];
    if (sent == nullptr) sent = send(Bytes(static_cast<const std::uint8_t*>(table), size));
    return sent;
  }

  kernels::ImageTone send(const ToneTable& table) {
    const unsigned size = table.sample_bytes();
    return {send_table(table.entries(), size << 8 * size), table.kept()};
  }

  /// Uploads what has been sent since the last pass, and runs this one.
  template <class Wave>
  void run(const Wave& wave) {
    if (start_ + sent_.size() > scratch_) throw std::logic_error("a wave has outgrown its memory");
    timed("upload", report_.timing_ms.upload, [&] { lane_.upload(start_, sent_, pool_); });
    start_ += std::exchange(sent_, {}).size();
    lane_.run(wave, report_);
  }

  /// The scratch so far is to outlast clear().
  void keep_scratch() { kept_ = scratch_; }
  /// Frees the rest for the next pass.
  void clear() {
    start_ = base_;
    scratch_ = kept_;
    tables_.clear();
  }

 private:
  template <class T>
  static Rope rope_of(std::span<const T> values) {
    Rope rope;
    rope.refer({reinterpret_cast<const std::uint8_t*>(values.data()), values.size_bytes()});
    return rope;
  }

  CodecLane& lane_;
  ThreadPool& pool_;
  Report& report_;
  std::uint8_t* base_;
  std::uint8_t* kept_;
  std::uint8_t* start_ = base_;
  std::uint8_t* scratch_ = kept_;
  Rope sent_;
  std::map<const void*, const void*> tables_;
};

}  // namespace cudakit::gpu
