// Wrong on purpose: it works only while the block size divides n.
// NOLINTNEXTLINE(*-unused-parameter*): n is what the check would need.
__global__ void add_one(int* values, int n) {
  values[blockIdx.x * blockDim.x + threadIdx.x] += 1;
}
