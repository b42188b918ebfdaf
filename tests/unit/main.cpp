#include <gtest/gtest.h>

#include <cstdlib>
#include <iostream>

#include "cpu/dispatch.hpp"

int main(int count, char** arguments) {
  testing::InitGoogleTest(&count, arguments);
  // $CUDAKIT_SIMD is only a cap, so a run could pass with another level's code than it names.
  const std::string_view level = cudakit::cpu::name_of(cudakit::cpu::simd_level());
  const char* wanted = std::getenv("CUDAKIT_SIMD");
  if (wanted != nullptr && *wanted != '\0' && wanted != level) {
    std::cout << "skipped: this CPU and build would run " << level << ", not " << wanted << '\n';
    return 77;  // What CTest is told means "skipped".
  }
  return RUN_ALL_TESTS();
}
