# For the builds that only check the code: the ports, at -O0, and the sanitizers. Most of their time
# would go on the same headers and templates, over and over.
function(precompile_headers target)
  set(headers algorithm array atomic bit charconv chrono cmath condition_variable filesystem fstream
    functional map memory mutex optional span string thread unordered_map unordered_set variant vector
    fmt/format.h ${ARGN})
  list(TRANSFORM headers REPLACE "(.+)" "$<$<COMPILE_LANGUAGE:CXX>:<\\1$<ANGLE-R>>")
  target_precompile_headers(${target} PRIVATE ${headers})
endfunction()

# Each folder's files are compiled as one. Highway's include themselves, and so stay apart.
function(compile_by_folder target)
  get_target_property(sources ${target} SOURCES)
  list(FILTER sources INCLUDE REGEX "/(src|tests)/.*\\.cpp$")
  list(FILTER sources EXCLUDE REGEX "/src/cpu/")
  foreach(source ${sources})
    file(RELATIVE_PATH path ${PROJECT_SOURCE_DIR} ${source})
    cmake_path(GET path PARENT_PATH folder)
    string(MAKE_C_IDENTIFIER ${folder} group)
    set_source_files_properties(${source} TARGET_DIRECTORY ${target} PROPERTIES UNITY_GROUP ${group})
  endforeach()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
endfunction()
# One file's constant is no reason to rename another's variable.
target_compile_options(cudakit_flags INTERFACE $<$<COMPILE_LANGUAGE:CXX>:-Wno-shadow>)

precompile_headers(cudakit_objects)
compile_by_folder(cudakit_objects)
# With a precompiled header, g++ 12 takes the optimiser's form of the intrinsics even at -O0.
file(GLOB simd_sources src/cpu/*.cpp)
set_source_files_properties(${simd_sources} TARGET_DIRECTORY cudakit_objects
  PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
if(NOT CUDAKIT_TESTS)
  return()
endif()
precompile_headers(cudakit_cli)
compile_by_folder(cudakit_cli)
compile_by_folder(unit_tests)

# Gives the optimiser to the library's files that match.
function(optimise pattern level)
  get_target_property(sources cudakit_objects SOURCES)
  list(FILTER sources INCLUDE REGEX ${pattern})
  set_source_files_properties(${sources} TARGET_DIRECTORY cudakit_objects
    PROPERTIES COMPILE_OPTIONS ${level} SKIP_PRECOMPILE_HEADERS ON)
endfunction()

if(CUDAKIT_SANITIZE)
  precompile_headers(unit_tests gtest/gtest.h)
  # Optimising takes most of the build, and saves the tests less than that where there are no
  # fuzzers, or no long loops.
  target_compile_options(cudakit_cli PRIVATE -O0)
  if(NOT CUDAKIT_FUZZ)
    target_compile_options(cudakit_objects PRIVATE -O0)
    optimise("/src/(cpu|core)/" -O1)
  endif()
  return()
endif()

# The SIMD code is what differs between machines, so it is compiled as for a release.
optimise("/src/cpu/" -O3)
# Only the optimiser fuses a multiply and an add.
set_source_files_properties(tests/unit/portability_test.cpp DIRECTORY tests PROPERTIES COMPILE_OPTIONS -O2)
