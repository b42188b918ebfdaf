// The least that a CUDA program can do: the yardstick for cudakit's whole-process time.
#include <cuda_runtime_api.h>

int main() {
  return cudaFree(nullptr) == cudaSuccess ? 0 : 1;
}
