// The smallest useful kernel: each thread adds one to one int.
__global__ void add_one(int* values, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) values[i] += 1;  // The last block may have more threads than there are values left.
}
