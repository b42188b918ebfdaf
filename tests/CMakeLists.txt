find_package(GTest REQUIRED)
find_package(ZLIB REQUIRED)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(test_support STATIC ${support_sources})
target_include_directories(test_support PUBLIC .)
target_link_libraries(test_support PUBLIC cudakit_core GTest::gtest ZLIB::ZLIB)

file(GLOB unit_sources CONFIGURE_DEPENDS unit/*.cpp)
add_executable(unit_tests ${unit_sources})
target_link_libraries(unit_tests PRIVATE test_support cudakit_cli)
target_compile_definitions(unit_tests PRIVATE CUDAKIT_FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures")
# In parts, so that no core is idle under a sanitizer or an emulator.
foreach(shard 0 1 2 3)
  add_test(NAME unit_${shard} COMMAND unit_tests)
  set_tests_properties(unit_${shard} PROPERTIES ENVIRONMENT "GTEST_TOTAL_SHARDS=4;GTEST_SHARD_INDEX=${shard}")
endforeach()
foreach(level portable sse4 avx2 avx512 avx512-vbmi)
  add_test(NAME unit_${level} COMMAND unit_tests --gtest_filter=Simd*)
  set_tests_properties(unit_${level} PROPERTIES ENVIRONMENT CUDAKIT_SIMD=${level} SKIP_RETURN_CODE 77)
endforeach()

if(CUDAKIT_WITH_CUDA)
  file(GLOB gpu_sources CONFIGURE_DEPENDS gpu/*.cpp)
  add_executable(gpu_tests ${gpu_sources})
  target_link_libraries(gpu_tests PRIVATE test_support)
  add_test(NAME gpu COMMAND gpu_tests)
  set_tests_properties(gpu PROPERTIES SKIP_RETURN_CODE 77)
endif()

if(CUDAKIT_WITH_CUDA AND CUDAKIT_CUPTI_HEADERS)
  file(GLOB simulator_sources CONFIGURE_DEPENDS simulator/*.cpp)
  add_library(simulator SHARED ${simulator_sources})
  set_target_properties(simulator PROPERTIES OUTPUT_NAME cuda SOVERSION 1
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/simulator)
  target_include_directories(simulator SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS} ${CUDAKIT_CUPTI_HEADERS})
  # Its fibers jump between stacks, which a shadow stack would forbid.
  target_compile_options(simulator PRIVATE -O1 -Wall -Wextra -fcf-protection=none)
  list(GET CUDAToolkit_INCLUDE_DIRS 0 cuda_headers)
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/simulator/headers CONTENT ${cuda_headers})
endif()

# What the tests need under a sanitizer: no benchmarks, and no packaging.
add_custom_target(sanitized DEPENDS cudakit_main unit_tests)

# It needs NumPy 2, Pillow, pypng and pytest. scripts/test sets one up.
find_program(CUDAKIT_PYTHON python3 REQUIRED)
file(GLOB cli_tests CONFIGURE_DEPENDS cli/test_*.py)
foreach(file ${cli_tests})
  get_filename_component(name ${file} NAME_WE)
  string(REPLACE test_ cli_ name ${name})
  add_test(NAME ${name} COMMAND ${CUDAKIT_PYTHON} -B -m pytest -q -rs -p no:cacheprovider ${file})
  set_tests_properties(${name} PROPERTIES
    ENVIRONMENT "CUDAKIT=$<TARGET_FILE:cudakit_main>;CUDAKIT_SANITIZE=${CUDAKIT_SANITIZE}"
    SKIP_REGULAR_EXPRESSION "\n[0-9]+ skipped in")
endforeach()
