#include <gtest/gtest.h>

#include <iostream>

#include "gpu/gpu.hpp"

int main(int count, char** arguments) {
  testing::InitGoogleTest(&count, arguments);
  if (const auto driver = cudakit::gpu::query_driver(); driver.count == 0) {
    std::cout << "skipped: these tests need a GPU, and " << driver.why_none << '\n';
    return 77;  // What CTest is told means "skipped".
  }
  return RUN_ALL_TESTS();
}
