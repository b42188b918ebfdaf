# Sets CUDAKIT_WITH_CUDA, and enables the language if it can.
set(oldest_nvcc 12.4)
set(oldest_gpu 75)

# Sets `nvcc`, and `why_no_cuda` if it will not do. Nothing is cached, so a later run looks again.
function(cudakit_find_nvcc)
  if(CMAKE_CUDA_COMPILER)
    list(GET CMAKE_CUDA_COMPILER 0 found)
  elseif(NOT "$ENV{CUDACXX}" STREQUAL "")
    get_filename_component(found "$ENV{CUDACXX}" PROGRAM PROGRAM_ARGS options)
  else()
    set(found found-NOTFOUND)
    # The toolkit's installer does not put nvcc on the PATH.
    find_program(found nvcc PATHS /usr/local/cuda/bin /opt/cuda/bin NO_CACHE)
  endif()
  if(found)
    execute_process(COMMAND ${found} --version OUTPUT_VARIABLE banner ERROR_QUIET)
  endif()
  if(NOT "${banner}" MATCHES "release ([0-9]+\\.[0-9]+)")
    set(why_no_cuda "no working nvcc was found" PARENT_SCOPE)
  elseif(CMAKE_MATCH_1 VERSION_LESS oldest_nvcc)
    set(why_no_cuda "${found} is from CUDA ${CMAKE_MATCH_1}" PARENT_SCOPE)
  endif()
  set(nvcc ${found} PARENT_SCOPE)
endfunction()

# Machine code for those of CUDAKIT_GPUS that this nvcc knows. Any other GPU has its driver compile
# the PTX, once.
function(cudakit_choose_architectures)
  execute_process(COMMAND ${nvcc} --list-gpu-code OUTPUT_VARIABLE known)
  set(architectures ${oldest_gpu}-virtual)
  foreach(gpu ${CUDAKIT_GPUS})
    if(gpu LESS oldest_gpu)
      message(NOTICE "cudakit: an sm_${gpu} GPU is too old; the kernels need sm_${oldest_gpu} or later")
    elseif(known MATCHES "sm_${gpu}\n")
      list(APPEND architectures ${gpu}-real)
    else()
      message(NOTICE "cudakit: ${nvcc} does not know sm_${gpu}, so that GPU's driver will compile PTX")
    endif()
  endforeach()
  set(CMAKE_CUDA_ARCHITECTURES ${architectures} PARENT_SCOPE)
endfunction()

set(CUDAKIT_WITH_CUDA OFF)
if(NOT CUDAKIT_CUDA)
  message(NOTICE "cudakit: building for the CPU alone (CUDAKIT_CUDA is off)")
  return()
endif()
set(why_no_cuda "")
cudakit_find_nvcc()
if(why_no_cuda)
  message(NOTICE "cudakit: building for the CPU alone: ${why_no_cuda}, and the GPU code needs CUDA "
    "${oldest_nvcc} or later. With that, run: CUDACXX=/path/to/nvcc cmake -U CMAKE_CUDA_COMPILER "
    "${CMAKE_BINARY_DIR}")
  return()
endif()

set(CUDAKIT_WITH_CUDA ON)
if(NOT CMAKE_CUDA_COMPILER AND "$ENV{CUDACXX}" STREQUAL "")
  set(CMAKE_CUDA_COMPILER ${nvcc} CACHE FILEPATH "CUDA compiler" FORCE)
endif()
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  cudakit_choose_architectures()
endif()
enable_language(CUDA)
find_package(CUDAToolkit REQUIRED)
# nvcc's -O is for the host's side of a file, which here only launches.
string(REPLACE -O3 -O1 CMAKE_CUDA_FLAGS_RELEASE "${CMAKE_CUDA_FLAGS_RELEASE}")

# CMake before 3.25.2 does not know nvcc's C++20 flag.
set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
set(CMAKE_CUDA_STANDARD 20)
set(CMAKE_CUDA_STANDARD_REQUIRED ON)
