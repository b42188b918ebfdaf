#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <string>

#include "gpu/runtime.hpp"

struct CUmod_st;

namespace cudakit::gpu {

/// A kernel from a cubin that was compiled at run time, on this thread's device. The runtime can
/// load one only from CUDA 12.8 on, so this goes to the driver.
class LoadedKernel {
 public:
  using Sides = std::array<std::uint64_t, 3>;

  LoadedKernel(const void* cubin, const std::string& symbol);

  [[nodiscard]] int registers() const;
  [[nodiscard]] int most_threads() const;
  [[nodiscard]] std::size_t static_shared_bytes() const;
  /// How many of its blocks a multiprocessor runs at once.
  [[nodiscard]] int resident_blocks(int threads, std::size_t dynamic_shared_bytes) const;
  /// The address of a __constant__ or __device__ variable of its file.
  [[nodiscard]] void* variable(const std::string& symbol) const;

  void allow_dynamic_shared(std::size_t bytes) const;
  void launch(const Stream& stream, const Sides& grid, const Sides& block,
              std::size_t dynamic_shared_bytes, void** parameters) const;

 private:
  struct Unloader {
    void operator()(CUmod_st* module) const;
  };

  std::unique_ptr<CUmod_st, Unloader> module_;
  cudaFunction_t function_ = nullptr;
};

}  // namespace cudakit::gpu
