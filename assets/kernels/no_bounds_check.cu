// Wrong on purpose: it works only while the block size divides n.
__global__ void add_one(int* values, int n) {
  values[blockIdx.x * blockDim.x + threadIdx.x] += 1;
}
