# For a build at -O0 that only has to show that the code compiles and is right. Most of its time
# would go on reading these headers, so they are read once.
set(headers algorithm array atomic bit charconv chrono cmath condition_variable filesystem fstream
  functional map memory mutex optional span string thread unordered_map unordered_set variant vector
  fmt/format.h)
list(TRANSFORM headers REPLACE "(.+)" "$<$<COMPILE_LANGUAGE:CXX>:<\\1$<ANGLE-R>>")
foreach(target cudakit_objects cudakit_cli)
  target_precompile_headers(${target} PRIVATE ${headers})
endforeach()

# The SIMD code is what differs between machines, so it is compiled as for a release.
get_target_property(sources cudakit_objects SOURCES)
list(FILTER sources INCLUDE REGEX "/src/cpu/")
set_source_files_properties(${sources} TARGET_DIRECTORY cudakit_objects
  PROPERTIES COMPILE_OPTIONS -O3 SKIP_PRECOMPILE_HEADERS ON)
# Only the optimiser fuses a multiply and an add.
set_source_files_properties(tests/unit/portability_test.cpp DIRECTORY tests PROPERTIES COMPILE_OPTIONS -O2)
