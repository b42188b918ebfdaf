# For the builds that only check the code: the ports, at -O0, and the sanitizers. Much of their time
# would go on reading these headers, so they are read once.
function(precompile_headers target)
  set(headers algorithm array atomic bit charconv chrono cmath condition_variable filesystem fstream
    functional map memory mutex optional span string thread unordered_map unordered_set variant vector
    fmt/format.h ${ARGN})
  list(TRANSFORM headers REPLACE "(.+)" "$<$<COMPILE_LANGUAGE:CXX>:<\\1$<ANGLE-R>>")
  target_precompile_headers(${target} PRIVATE ${headers})
endfunction()
precompile_headers(cudakit_objects)
precompile_headers(cudakit_cli)
if(CUDAKIT_SANITIZE)
  precompile_headers(unit_tests gtest/gtest.h)
  return()
endif()

# The SIMD code is what differs between machines, so it is compiled as for a release.
get_target_property(sources cudakit_objects SOURCES)
list(FILTER sources INCLUDE REGEX "/src/cpu/")
set_source_files_properties(${sources} TARGET_DIRECTORY cudakit_objects
  PROPERTIES COMPILE_OPTIONS -O3 SKIP_PRECOMPILE_HEADERS ON)
# Only the optimiser fuses a multiply and an add.
set_source_files_properties(tests/unit/portability_test.cpp DIRECTORY tests PROPERTIES COMPILE_OPTIONS -O2)
