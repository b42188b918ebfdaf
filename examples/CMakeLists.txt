cmake_minimum_required(VERSION 3.25)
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
