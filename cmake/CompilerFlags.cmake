add_library(cudakit_flags INTERFACE)
target_include_directories(cudakit_flags INTERFACE
  ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/kernels)

# No fused multiply-add on either side: results must match bit for bit. Nothing reads the
# floating-point flags or a square root's errno, and saying so lets more loops become SIMD.
target_compile_options(cudakit_flags INTERFACE
  $<$<COMPILE_LANGUAGE:CXX>:-Wall -Wextra -Wconversion>
  $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wshadow=local>
  $<$<COMPILE_LANGUAGE:CXX>:-ffp-contract=off -fno-trapping-math -fno-math-errno -fno-semantic-interposition>
  $<$<COMPILE_LANGUAGE:CUDA>:--fmad=false -Xfatbin=-compress-all -Xcompiler=-Wall,-Wextra,-ffp-contract=off>
  $<$<AND:$<COMPILE_LANGUAGE:CUDA>,$<CONFIG:RelWithDebInfo>>:-lineinfo>)
if(CUDAKIT_WERROR)
  target_compile_options(cudakit_flags INTERFACE
    $<$<COMPILE_LANGUAGE:CXX>:-Werror>
    $<$<COMPILE_LANGUAGE:CUDA>:-Werror=all-warnings>)
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  # g++ 12 warns of overlaps and sizes that cannot happen in "literal" + std::string (GCC bug 105329).
  target_compile_options(cudakit_flags INTERFACE $<$<COMPILE_LANGUAGE:CXX>:-Wno-restrict -Wno-stringop-overflow>)
endif()

if(CUDAKIT_SANITIZE)
  target_compile_options(cudakit_flags INTERFACE -fsanitize=${CUDAKIT_SANITIZE} -fno-sanitize-recover=all)
  target_link_options(cudakit_flags INTERFACE -fsanitize=${CUDAKIT_SANITIZE})
endif()
if(CUDAKIT_FUZZ)
  # The stack's depth varies with its address, so a seeded pass that it guided would not repeat.
  target_compile_options(cudakit_flags INTERFACE -fsanitize=fuzzer-no-link -fno-sanitize-coverage=stack-depth)
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL Clang)
  # As g++ has it in C++.
  target_compile_options(cudakit_flags INTERFACE $<$<COMPILE_LANGUAGE:CXX>:-Wno-sign-conversion>)
endif()

if(CUDAKIT_WITH_CUDA)
  target_compile_definitions(cudakit_flags INTERFACE CUDAKIT_WITH_CUDA)
  target_link_libraries(cudakit_flags INTERFACE CUDA::cudart_static)
endif()
if(CUDAKIT_BUNDLE)
  # Such a wheel runs beside any C++ runtime, so it has its own, and no C++ library that needs another.
  set(header_only_spdlog _header_only)
  set_target_properties(spdlog::spdlog_header_only PROPERTIES INTERFACE_LINK_LIBRARIES "")
  target_link_libraries(cudakit_flags INTERFACE fmt::fmt-header-only)
  target_link_options(cudakit_flags INTERFACE -static-libstdc++ -static-libgcc)
else()
  target_link_libraries(cudakit_flags INTERFACE fmt::fmt)
endif()
target_link_libraries(cudakit_flags INTERFACE cudakit_headers Threads::Threads)
