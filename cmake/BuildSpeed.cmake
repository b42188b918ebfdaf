# Most of a plain build's time would go on the same headers and templates, over and over. So the
# standard headers are precompiled, each folder is compiled as one, and cold code is optimised less.

function(precompile_headers target)
  set(headers algorithm array atomic bit charconv chrono cmath condition_variable filesystem
    functional future map memory mutex optional set span string thread unordered_map unordered_set
    variant vector fmt/format.h ${ARGN})
  list(TRANSFORM headers REPLACE "(.+)" "$<$<COMPILE_LANGUAGE:CXX>:<\\1$<ANGLE-R>>")
  target_precompile_headers(${target} PRIVATE ${headers})
endfunction()

# Highway's files include themselves, and so stay apart.
function(compile_by_folder target)
  get_target_property(sources ${target} SOURCES)
  list(FILTER sources INCLUDE REGEX "/(src|tests)/.*\\.cpp$")
  list(FILTER sources EXCLUDE REGEX "/src/cpu/|/stb\\.cpp$")
  foreach(source ${sources})
    file(RELATIVE_PATH path ${PROJECT_SOURCE_DIR} ${source})
    cmake_path(GET path PARENT_PATH folder)
    string(MAKE_C_IDENTIFIER ${folder} group)
    set_source_files_properties(${source} TARGET_DIRECTORY ${target} PROPERTIES UNITY_GROUP ${group})
  endforeach()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  target_compile_options(${target} PRIVATE $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-subobject-linkage
    # A tenth of g++'s time would go on collecting its garbage, to save a quarter of its memory.
    --param=ggc-min-heapsize=524288>)
endfunction()

# An option on one of a folder's files would take that file out of its group.
function(optimise_folders level)
  foreach(folder ${ARGN})
    string(MAKE_C_IDENTIFIER ${folder} group)
    set_source_files_properties(
      ${PROJECT_BINARY_DIR}/src/CMakeFiles/cudakit_objects.dir/Unity/unity_${group}_cxx.cxx
      TARGET_DIRECTORY cudakit_objects PROPERTIES COMPILE_OPTIONS ${level})
  endforeach()
endfunction()

# nvcc reads the same headers four times for each file, which takes longer than most files' kernels.
# CMake has no unity build for CUDA before 3.31.
function(compile_as_one name pattern)
  get_target_property(sources cudakit_objects SOURCES)
  list(FILTER sources INCLUDE REGEX "/kernels/(${pattern})\\.cu$")
  set_source_files_properties(${sources} TARGET_DIRECTORY cudakit_objects PROPERTIES HEADER_FILE_ONLY ON)
  list(TRANSFORM sources REPLACE "(.+)" "#include \"\\1\"\n")
  list(JOIN sources "" text)
  file(CONFIGURE OUTPUT ${name}.cu CONTENT "${text}")
  target_sources(cudakit_objects PRIVATE ${PROJECT_BINARY_DIR}/${name}.cu)
endfunction()

function(optimise_target target level)
  target_compile_options(${target} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:${level}>)
endfunction()

# Gives the library's files that match a level of their own.
function(optimise_files pattern level)
  get_target_property(sources cudakit_objects SOURCES)
  list(FILTER sources INCLUDE REGEX ${pattern})
  set_source_files_properties(${sources} TARGET_DIRECTORY cudakit_objects
    PROPERTIES COMPILE_OPTIONS ${level} SKIP_PRECOMPILE_HEADERS ON)
endfunction()

# As Highway names it. The lists are those of detect() in src/cpu/dispatch.cpp.
function(find_host_simd result)
  execute_process(COMMAND ${CMAKE_CXX_COMPILER} -march=native -dM -E -x c++ /dev/null
    OUTPUT_VARIABLE macros COMMAND_ERROR_IS_FATAL ANY)
  set(SSE4 SSE4_2 PCLMUL AES)
  set(AVX2 AVX2 BMI2 FMA F16C)
  set(AVX3 AVX512VL AVX512DQ AVX512BW)
  set(AVX3_DL AVX512VBMI AVX512VBMI2 AVX512VNNI AVX512BITALG AVX512VPOPCNTDQ VPCLMULQDQ GFNI)
  set(${result} 0 PARENT_SCOPE)
  foreach(level SSE4 AVX2 AVX3 AVX3_DL)
    foreach(feature ${${level}})
      if(NOT macros MATCHES "define __${feature}__ ")
        return()
      endif()
    endforeach()
    set(${result} HWY_${level} PARENT_SCOPE)
  endforeach()
endfunction()

precompile_headers(cudakit_objects)
compile_by_folder(cudakit_objects)
if(CUDAKIT_WITH_CUDA)
  # reduce.cu takes as long as either group, so it stays apart.
  compile_as_one(array_kernels "ladder/.*|array/[^r].*|sweep/probes")
  compile_as_one(image_kernels "codec/.*|pixel/.*")
endif()
# With a precompiled header, g++ 12 takes the optimiser's form of the intrinsics even at -O0.
file(GLOB simd_sources src/cpu/*.cpp)
set_source_files_properties(${simd_sources} TARGET_DIRECTORY cudakit_objects
  PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
if(CUDAKIT_HOST_SIMD AND CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  find_host_simd(level)
  set_property(SOURCE ${simd_sources} TARGET_DIRECTORY cudakit_objects
    APPEND PROPERTY COMPILE_DEFINITIONS CUDAKIT_SIMD_TARGETS=${level})
endif()
# stb is not ours to warn of or to sanitize, and only --codec stb waits for it.
set_source_files_properties(src/image/formats/stb.cpp TARGET_DIRECTORY cudakit_objects
  PROPERTIES COMPILE_OPTIONS "-O1;-w;-fno-sanitize=all" SKIP_PRECOMPILE_HEADERS ON)
# A tile is a whole number of vectors wide, so narrower loops for what is left would only add code.
set_property(SOURCE src/cpu/pixel_stages.cpp TARGET_DIRECTORY cudakit_objects
  APPEND PROPERTY COMPILE_OPTIONS $<$<CXX_COMPILER_ID:GNU>:--param=vect-epilogues-nomask=0>)
if(CUDAKIT_TOOL)
  precompile_headers(cudakit_cli)
  compile_by_folder(cudakit_cli)
endif()
if(CUDAKIT_TESTS)
  compile_by_folder(unit_tests)
  foreach(target test_support unit_tests gpu_tests)
    if(TARGET ${target} AND NOT CMAKE_CXX_FLAGS_RELEASE STREQUAL -O0)
      optimise_target(${target} -O1)
    endif()
  endforeach()
endif()

if(CUDAKIT_SANITIZE)
  # Optimising takes most of the build, and saves the tests less than that where there are no
  # fuzzers, or no long loops.
  optimise_target(cudakit_cli -O0)
  if(NOT CUDAKIT_FUZZ)
    optimise_target(cudakit_objects -O0)
    optimise_files("/src/(cpu|core)/" -O1)
  endif()
elseif(CMAKE_CXX_FLAGS_RELEASE STREQUAL -O0)
  # A port. The SIMD code is what differs between machines, so it is compiled as for a release.
  optimise_files("/src/cpu/" -O3)
  if(CUDAKIT_TESTS)
    # Only the optimiser fuses a multiply and an add.
    set_source_files_properties(tests/unit/portability_test.cpp DIRECTORY tests
      PROPERTIES COMPILE_OPTIONS -O2)
  endif()
elseif(CUDAKIT_TOOL AND CMAKE_BUILD_TYPE STREQUAL Release)
  # These folders have no loop over samples or elements.
  optimise_folders(-O1 src/api src/array/tensors src/base/files src/gpu src/image/batch)
  # The command line and the sweeps wait for files, nvcc and the GPU, and not for their own code,
  # but for the loops that make and compare a kernel's data.
  optimise_target(cudakit_cli -O1)
  set_source_files_properties(src/sweep/check/launch_memory.cpp src/sweep/check/tolerance.cpp
    src/sweep/subjects/kernel/kernel_host.cpp TARGET_DIRECTORY cudakit_cli
    PROPERTIES COMPILE_OPTIONS -O2 SKIP_PRECOMPILE_HEADERS ON)
endif()
