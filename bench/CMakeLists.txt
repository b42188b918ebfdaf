add_executable(bench_cpu cpu.cpp)
target_link_libraries(bench_cpu PRIVATE cudakit_core)

if(CUDAKIT_WITH_CUDA)
  add_executable(bench_kernels kernels.cpp cub_peer.cu)
  target_link_libraries(bench_kernels PRIVATE cudakit_core ${CMAKE_DL_LIBS})

  add_executable(bench_context context_only.cpp)
  target_link_libraries(bench_context PRIVATE cudakit_flags)
endif()
