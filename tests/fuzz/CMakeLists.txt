find_package(ZLIB REQUIRED)

add_custom_command(OUTPUT ${PROJECT_BINARY_DIR}/seeds
  COMMAND ${CUDAKIT_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/make_seeds.py ${PROJECT_BINARY_DIR}/seeds
  DEPENDS make_seeds.py)
add_custom_target(fuzz_seeds DEPENDS ${PROJECT_BINARY_DIR}/seeds)

file(GLOB targets CONFIGURE_DEPENDS *.cpp)
foreach(source ${targets})
  get_filename_component(name ${source} NAME_WE)
  add_executable(fuzz_${name} ${source})
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  target_link_libraries(fuzz_${name} PRIVATE cudakit_core ZLIB::ZLIB)
  add_dependencies(sanitized fuzz_${name} fuzz_seeds)
  # A short pass that tries the same inputs each time, so neither the clock (-reload) nor compared
  # addresses (-use_cmp) may guide it. What it finds goes to the first folder, which starts empty.
  add_test(NAME fuzz_${name} COMMAND sh -c
    "rm -rf $1 && mkdir $1 && exec $0 -seed=1 -reload=0 -use_cmp=0 -runs=5000 -max_len=4096 \
      -verbosity=0 -print_funcs=0 $1 $2"
    $<TARGET_FILE:fuzz_${name}> found_${name} ${PROJECT_BINARY_DIR}/seeds/${name})
endforeach()
target_sources(fuzz_jpeg_stages PRIVATE ../support/both_routes.cpp ../support/serial_codec.cpp)
target_include_directories(fuzz_jpeg_stages PRIVATE ..)
target_sources(fuzz_jpeg_bands PRIVATE ../support/beside_libjpeg.cpp)
target_include_directories(fuzz_jpeg_bands PRIVATE ..)
