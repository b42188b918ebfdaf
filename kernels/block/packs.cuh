// 16-byte accesses: the widest load or store that a thread can issue.
#pragma once

#include <cstddef>
#include <cstdint>

#include "block/threads.cuh"
#include "core/host_device.hpp"

namespace cudakit::kernels {

template <class T, unsigned Bytes = 16>
struct alignas(Bytes) Pack {
  static constexpr unsigned size = Bytes / sizeof(T);
  T items[size];
};

/// A pack must start at a multiple of its size, so an array is a head, whole packs, and a tail.
template <class T, unsigned Bytes = 16>
class PackedRange {
 public:
  using Packed = Pack<T, Bytes>;

  /// Arrays that are not all aligned alike have no packs in common: they are all head.
  template <class... Others>
  __device__ PackedRange(std::size_t n, const T* first, Others... others) : n_(n) {
    const bool alike = (... && (misalignment(others) == misalignment(first)));
    const std::size_t to_boundary = (Bytes - misalignment(first)) % Bytes / sizeof(T);
    head_ = alike && to_boundary < n ? to_boundary : n;
    count_ = (n - head_) / Packed::size;
  }

  [[nodiscard]] __device__ std::size_t head() const { return head_; }
  [[nodiscard]] __device__ std::size_t count() const { return count_; }

  /// The index of a pack's first element.
  [[nodiscard]] __device__ std::size_t start_of(std::size_t pack) const {
    return head_ + pack * Packed::size;
  }

  __device__ const Packed* packs(const T* array) const {
    return reinterpret_cast<const Packed*>(array + head_);
  }
  __device__ Packed* packs(T* array) const { return reinterpret_cast<Packed*>(array + head_); }

  /// Shares the head and the tail out among the grid's threads, an element at a time.
  template <class Visit>
  __device__ void for_each_unpacked(Visit visit) const {
    const std::size_t packed = count_ * Packed::size;
#pragma unroll 1
    for (std::size_t i = thread_in_grid(); i < n_ - packed; i += threads_in_grid()) {
      visit(i < head_ ? i : i + packed);
    }
  }

  template <unsigned Loads>
  __device__ static std::size_t first_turn() {
    return std::size_t{blockIdx.x} * blockDim.x * Loads + threadIdx.x;
  }

  /// Shares the packs out, `Loads` to a thread in each turn. visit(first) is to take packs
  /// first + k * blockDim.x for k < Loads, as far as they exist: neighbours read neighbours.
  template <unsigned Loads, class Visit>
  __device__ void for_each_turn(Visit visit) const {
    for (std::size_t first = first_turn<Loads>(); first < count_;
         first += threads_in_grid() * Loads) {
      visit(first);
    }
  }

 private:
  __device__ static unsigned misalignment(const T* array) {
    return static_cast<unsigned>(reinterpret_cast<std::uintptr_t>(array) % Bytes);
  }

  std::size_t n_;
  std::size_t head_;
  std::size_t count_;
};

/// Keeps the compiler from splitting an access into its elements.
template <class T>
__device__ Pack<T> load(const Pack<T>* from) {
  return reinterpret_bits<Pack<T>>(*reinterpret_cast<const uint4*>(from));
}

template <class T>
__device__ void store(Pack<T>* to, const Pack<T>& pack) {
  *reinterpret_cast<uint4*>(to) = reinterpret_bits<uint4>(pack);
}

}  // namespace cudakit::kernels
