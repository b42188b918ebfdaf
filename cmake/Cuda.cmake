# Sets CUDAKIT_WITH_CUDA, and enables the language if it can.
include(CheckLanguage)

if(CUDAKIT_CUDA)
  if(NOT CMAKE_CUDA_COMPILER AND NOT DEFINED ENV{CUDACXX})
    # The toolkit's installer does not put nvcc on the PATH.
    unset(CMAKE_CUDA_COMPILER CACHE)
    find_program(CMAKE_CUDA_COMPILER nvcc PATHS /usr/local/cuda/bin /opt/cuda/bin)
  endif()
  check_language(CUDA)
endif()

if(NOT CUDAKIT_CUDA OR NOT CMAKE_CUDA_COMPILER)
  set(CUDAKIT_WITH_CUDA OFF)
  message(NOTICE "cudakit: building for the CPU alone (nvcc was not found, or CUDAKIT_CUDA is off)")
  return()
endif()

set(CUDAKIT_WITH_CUDA ON)
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  # Machine code for Hopper; any other GPU has its driver compile the PTX, once.
  set(CMAKE_CUDA_ARCHITECTURES "75-virtual;90-real" CACHE STRING "GPU architectures")
endif()
enable_language(CUDA)
find_package(CUDAToolkit REQUIRED)

# CMake 3.25 does not know nvcc's C++20 flag.
set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
set(CMAKE_CUDA_STANDARD 20)
set(CMAKE_CUDA_STANDARD_REQUIRED ON)
