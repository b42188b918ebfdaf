cmake_minimum_required(VERSION 3.22)
project(cudakit_example LANGUAGES CXX)

# With -DCUDAKIT_URL=... it builds cudakit from that git URL; without, it uses the installed one.
if(CUDAKIT_URL)
  include(FetchContent)
  FetchContent_Declare(cudakit GIT_REPOSITORY ${CUDAKIT_URL} GIT_TAG main)
  FetchContent_MakeAvailable(cudakit)
else()
  find_package(cudakit REQUIRED)
endif()

add_executable(example example.cpp)
target_link_libraries(example PRIVATE cudakit::cudakit)

# Only this one needs a CUDA compiler, for a kernel of its own.
option(EXAMPLE_WITH_CUDA "Build device_memory.cu too" OFF)
if(EXAMPLE_WITH_CUDA)
  enable_language(CUDA)
  add_executable(device_memory device_memory.cu)
  target_compile_options(device_memory PRIVATE -std=c++20)
  target_link_libraries(device_memory PRIVATE cudakit::cudakit)
endif()
