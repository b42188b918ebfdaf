#include <cudakit/cudakit.hpp>
#include <iostream>
#include <vector>

int main() try {
  std::vector<double> values{1e100, 1, -1e100};
  cudakit::scale(values, 2.5, values);

  // A block size asks for the GPU. Where there is none, the CPU gives the same result.
  const cudakit::Report report =
      cudakit::reduce(values, {cudakit::Reduction::sum}, {.block = cudakit::Block{128}});
  if (report.vector && report.device) {
    std::cout << report.vector->values[0].text << " on " << report.device->name << '\n';
  }
} catch (const cudakit::Error& error) {
  std::cerr << error.what() << '\n';
  return static_cast<int>(error.kind());
}
