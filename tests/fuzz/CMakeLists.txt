find_package(ZLIB REQUIRED)

file(GLOB targets CONFIGURE_DEPENDS *.cpp)
foreach(source ${targets})
  get_filename_component(name ${source} NAME_WE)
  add_executable(fuzz_${name} ${source})
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  target_link_libraries(fuzz_${name} PRIVATE cudakit cudakit_flags ${DEFLATE_LIBRARY} ZLIB::ZLIB)
endforeach()
