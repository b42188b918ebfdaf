# The sweeps' agent is a shared library, which the command carries inside it.
if(NOT CUDAKIT_WITH_CUDA)
  return()
endif()

set(instruments ${PROJECT_SOURCE_DIR}/kernels/sweep/instruments.cu)
set(fatbin ${PROJECT_BINARY_DIR}/instruments.fatbin)
if(CMAKE_CUDA_HOST_COMPILER)
  set(host_compiler -ccbin=${CMAKE_CUDA_HOST_COMPILER})
endif()
add_custom_command(OUTPUT ${fatbin}
  COMMAND ${CMAKE_CUDA_COMPILER} ${host_compiler} -fatbin -arch=all-major -Wno-deprecated-gpu-targets
    -std=c++17 -I${PROJECT_SOURCE_DIR}/kernels -o ${fatbin} ${instruments}
  DEPENDS ${instruments} ${PROJECT_SOURCE_DIR}/kernels/sweep/cold_start.cuh)

file(GLOB agent_sources CONFIGURE_DEPENDS src/sweep/agent/*.cpp)
find_path(CUDAKIT_CUPTI_HEADERS generated_cuda_meta.h HINTS ${CUDAToolkit_INCLUDE_DIRS}
  ${CUDAToolkit_BIN_DIR}/../extras/CUPTI/include ${CUDAToolkit_BIN_DIR}/../include)
if(CUDAKIT_CUPTI_HEADERS)
  file(GLOB_RECURSE agent_sources CONFIGURE_DEPENDS src/sweep/agent/*.cpp)
  set(cupti_headers ${CUDAKIT_CUPTI_HEADERS})
else()
  message(NOTICE "cudakit: leaving out sweeps of whole programs, which need CUPTI's headers")
endif()
target_compile_definitions(cudakit_cli PRIVATE CUDAKIT_AGENT_HAS_CUPTI=$<BOOL:${CUDAKIT_CUPTI_HEADERS}>)

# It goes into programs that have C++ runtimes of their own, so it takes none and shows none.
add_library(cudakit_agent MODULE ${agent_sources})
set_target_properties(cudakit_agent PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_include_directories(cudakit_agent PRIVATE src)
target_include_directories(cudakit_agent SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS} ${cupti_headers})
target_compile_options(cudakit_agent PRIVATE -O1 -Wall -Wextra -Wconversion $<$<BOOL:${CUDAKIT_WERROR}>:-Werror>
  $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage> $<$<CXX_COMPILER_ID:Clang>:-Wno-sign-conversion>)
target_link_libraries(cudakit_agent PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
target_link_options(cudakit_agent PRIVATE -static-libstdc++ -static-libgcc -s LINKER:--gc-sections
  LINKER:--version-script=${CMAKE_CURRENT_LIST_DIR}/agent.map
  LINKER:--allow-multiple-definition) # seeds.cpp replaces a function of libstdc++.
embed_file(cudakit_agent cudakit_instruments ${fatbin})

set_target_properties(cudakit_agent PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
embed_file(cudakit_cli cudakit_agent ${PROJECT_BINARY_DIR}/libcudakit_agent.so)
add_dependencies(cudakit_cli cudakit_agent)
