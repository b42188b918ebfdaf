# `sweep --run` compiles its agent with the user's nvcc, so the command carries that source as text.
# The file that is compiled comes first.
file(GLOB agent_headers CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} src/lab/agent/*.cuh
  src/lab/agent/*.hpp)
set(agent_files src/lab/agent/hooks.cu ${agent_headers} kernels/lab/cold_start.cuh
  kernels/lab/snapshot.cuh)
set(entries "")
foreach(file ${agent_files})
  file(READ ${PROJECT_SOURCE_DIR}/${file} text)
  string(REGEX REPLACE "^(src|kernels)/" "" name ${file})
  string(APPEND entries "{\"${name}\", R\"cudakit(${text})cudakit\"},\n")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${file})
endforeach()
file(CONFIGURE OUTPUT agent_source.cpp @ONLY CONTENT [[
#include "lab/program/agent_source.hpp"
std::span<const cudakit::lab::AgentFile> cudakit::lab::agent_source() {
  static constexpr AgentFile files[]{@entries@};
  return files;
}
]])
target_sources(cudakit_cli PRIVATE ${PROJECT_BINARY_DIR}/agent_source.cpp)

# Nothing links this. It is built for the compiler's warnings.
if(CUDAKIT_WITH_CUDA AND CUDAKIT_TESTS)
  add_library(cudakit_agent OBJECT src/lab/agent/hooks.cu)
  target_link_libraries(cudakit_agent PRIVATE cudakit_flags)
endif()
