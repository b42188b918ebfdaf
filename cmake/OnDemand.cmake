# What compressed files, files of tensors and a sweep's expressions need. Few runs meet one, so each
# library is loaded when it is called for, by the name that the linker would have recorded.
find_package(nlohmann_json REQUIRED)
target_link_libraries(cudakit_objects PRIVATE nlohmann_json::nlohmann_json)

function(cudakit_load_on_demand name header target)
  find_path(CUDAKIT_INCLUDE_${name} ${header} REQUIRED)
  find_library(CUDAKIT_SHARED_${name} NAMES ${name} REQUIRED)
  file(REAL_PATH ${CUDAKIT_SHARED_${name}} file)
  string(REGEX MATCH "lib${name}\\.so(\\.[0-9]+)?" soname ${file})
  string(TOUPPER ${name} macro)
  target_include_directories(${target} SYSTEM PRIVATE ${CUDAKIT_INCLUDE_${name}})
  target_compile_definitions(${target} PRIVATE CUDAKIT_${macro}_LIBRARY="${soname}")
endfunction()

cudakit_load_on_demand(isal isa-l/igzip_lib.h cudakit_objects)
cudakit_load_on_demand(zstd zstd.h cudakit_objects)
cudakit_load_on_demand(zip zip.h cudakit_objects)
if(CUDAKIT_TOOL)
  cudakit_load_on_demand(muparser muParserDLL.h cudakit_cli)
endif()
