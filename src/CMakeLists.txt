# Everything below the command line, for the binary, the shared library and the tests to link.
file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS
  api/*.cpp array/*.cpp base/*.cpp core/*.cpp cpu/*.cpp image/*.cpp)
list(FILTER core_sources EXCLUDE REGEX ${LEFT_OUT_SOURCES})
# The kernel table and the launch arithmetic need no CUDA, so a dry run works in any build.
list(APPEND core_sources gpu/geometry.cpp gpu/ladder.cpp gpu/occupancy.cpp gpu/winners.cpp)
if(CUDAKIT_WITH_CUDA)
  set(kernels ${PROJECT_SOURCE_DIR}/kernels)
  file(GLOB gpu_sources CONFIGURE_DEPENDS gpu/*.cpp ${kernels}/array/*.cu ${kernels}/ladder/*.cu
    ${kernels}/codec/*/*.cu ${kernels}/pixel/*.cu ${kernels}/sweep/probes.cu)
  list(FILTER gpu_sources EXCLUDE REGEX "/(geometry|ladder|occupancy|winners|without_cuda)\\.cpp$")
  file(GLOB rig_sources CONFIGURE_DEPENDS sweep/launch/device/*.cpp sweep/subjects/built_in/device/*.cpp)
else()
  set(gpu_sources gpu/without_cuda.cpp)
  set(rig_sources sweep/without_cuda.cpp)
endif()
add_library(cudakit_objects OBJECT ${core_sources} ${gpu_sources})
set_target_properties(cudakit_objects PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_link_libraries(cudakit_objects PRIVATE cudakit_flags)

add_library(cudakit_core STATIC $<TARGET_OBJECTS:cudakit_objects>)
set(is_program $<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>)
target_link_libraries(cudakit_core PUBLIC cudakit_flags ${CMAKE_DL_LIBS}
  INTERFACE "$<IF:${is_program},${STATIC_CODECS},${SHARED_CODECS}>")

# What callers link. It has the CUDA runtime inside, so they need no toolkit.
add_library(cudakit SHARED $<TARGET_OBJECTS:cudakit_objects>)
add_library(cudakit::cudakit ALIAS cudakit)
set_target_properties(cudakit PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
target_compile_features(cudakit INTERFACE cxx_std_20)
target_include_directories(cudakit INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(cudakit PRIVATE cudakit_flags ${SHARED_CODECS} ${CMAKE_DL_LIBS})
target_link_options(cudakit PRIVATE LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map)

if(NOT CUDAKIT_TOOL)
  return()
endif()

# Everything of the command line but main(), so that tests can link it.
file(GLOB_RECURSE cli_sources CONFIGURE_DEPENDS cli/*.cpp report/*.cpp sweep/*.cpp)
list(FILTER cli_sources EXCLUDE REGEX "/(main|without_cuda|(device|agent|cupti|cli/generate)/[a-z_]*)\\.cpp$")
add_library(cudakit_cli STATIC ${cli_sources} ${rig_sources})
set_target_properties(cudakit_cli PROPERTIES POSITION_INDEPENDENT_CODE ON)
set_source_files_properties(cli/version.cpp PROPERTIES COMPILE_DEFINITIONS "${CUDAKIT_VERSION_DEFINITIONS}")
target_link_libraries(cudakit_cli
  PUBLIC cudakit_core
  PRIVATE CLI11::CLI11 spdlog::spdlog${header_only_spdlog})

add_executable(cudakit_main cli/main.cpp)
set_target_properties(cudakit_main PROPERTIES OUTPUT_NAME cudakit)
target_link_libraries(cudakit_main PRIVATE cudakit_cli)

file(GLOB generator_sources CONFIGURE_DEPENDS cli/generate/*.cpp)
add_executable(cudakit_generate ${generator_sources})
target_link_libraries(cudakit_generate PRIVATE cudakit_cli)
set(generated cudakit.1 cudakit.bash cudakit.zsh cudakit.fish)
list(TRANSFORM generated PREPEND ${PROJECT_BINARY_DIR}/generated/)
add_custom_command(OUTPUT ${generated} COMMAND cudakit_generate ${PROJECT_BINARY_DIR}/generated
  DEPENDS cudakit_generate)
add_custom_target(cudakit_manual ALL DEPENDS ${generated})
