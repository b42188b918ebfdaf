file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS
  api/*.cpp array/*.cpp base/*.cpp core/*.cpp cpu/*.cpp image/*.cpp)
# The kernel table and the launch arithmetic need no CUDA, so a dry run works in any build.
list(APPEND library_sources gpu/geometry.cpp gpu/ladder.cpp gpu/occupancy.cpp gpu/winners.cpp)
if(CUDAKIT_WITH_CUDA)
  file(GLOB_RECURSE gpu_sources CONFIGURE_DEPENDS gpu/*.cpp ${PROJECT_SOURCE_DIR}/kernels/*.cu)
  list(FILTER gpu_sources EXCLUDE REGEX "/(geometry|ladder|occupancy|winners|without_cuda)\\.cpp$|/kernels/lab/")
  file(GLOB rig_sources CONFIGURE_DEPENDS lab/device/*.cpp ${PROJECT_SOURCE_DIR}/kernels/lab/*.cu)
else()
  set(gpu_sources gpu/without_cuda.cpp)
  set(rig_sources lab/without_cuda.cpp)
endif()

add_library(cudakit STATIC ${library_sources} ${gpu_sources})
add_library(cudakit::cudakit ALIAS cudakit)
target_include_directories(cudakit PUBLIC ${PROJECT_SOURCE_DIR}/include)
target_include_directories(cudakit SYSTEM PRIVATE ${HIGHWAY_INCLUDE_DIR})
target_link_libraries(cudakit PRIVATE cudakit_flags FastFloat::fast_float
  ${STB_LIBRARY} ${DEFLATE_LIBRARY} ${JPEG_LIBRARY} ${CMAKE_DL_LIBS})

# Everything of the command line but main(), so that tests can link it.
file(GLOB_RECURSE cli_sources CONFIGURE_DEPENDS cli/*.cpp lab/*.cpp report/*.cpp)
list(FILTER cli_sources EXCLUDE REGEX "/(main|without_cuda|lab/device/[a-z_]*)\\.cpp$")
add_library(cudakit_cli STATIC ${cli_sources} ${rig_sources})
target_compile_definitions(cudakit_cli PRIVATE CUDAKIT_VERSION="${PROJECT_VERSION}")
target_link_libraries(cudakit_cli
  PUBLIC cudakit cudakit_flags
  PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json spdlog::spdlog)

add_executable(cudakit_main cli/main.cpp)
set_target_properties(cudakit_main PROPERTIES OUTPUT_NAME cudakit)
target_link_libraries(cudakit_main PRIVATE cudakit_cli)
