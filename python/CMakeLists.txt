# What pip builds. The command is installed as it is, so that no Python starts before it.
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
# pip gives the folder in CMAKE_PREFIX_PATH, which is lost if the user sets that too.
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(_native STABLE_ABI NB_SUPPRESS_WARNINGS arrays.cpp keywords.cpp module.cpp)
target_link_libraries(_native PRIVATE cudakit_cli)
# The process may have another CUDA runtime, fmt or C++ runtime, which must not meet these.
target_link_options(_native PRIVATE LINKER:--exclude-libs,ALL)

# The libraries go to libexec/cudakit under the environment's prefix, since pip's --target drops
# lib. The paths are for an environment, for --target, and for the wheel as it is unpacked, which
# auditwheel looks at.
set(in_wheel cudakit-${PROJECT_VERSION}.data/data/libexec/cudakit)
set_target_properties(cudakit_main PROPERTIES INSTALL_RPATH "$ORIGIN/../libexec/cudakit;$ORIGIN/../../${in_wheel}")
set_target_properties(_native PROPERTIES
  INSTALL_RPATH "$ORIGIN/../../../../libexec/cudakit;$ORIGIN/../libexec/cudakit;$ORIGIN/../${in_wheel}")

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME wheel)
install(TARGETS _native DESTINATION cudakit)
install(TARGETS cudakit_main DESTINATION ${SKBUILD_SCRIPTS_DIR})
install_manual(${SKBUILD_DATA_DIR}/share)
if(CUDAKIT_BUNDLE)
  install(DIRECTORY ${CUDAKIT_BUNDLE}/lib/ DESTINATION ${SKBUILD_DATA_DIR}/libexec/cudakit
    USE_SOURCE_PERMISSIONS FILES_MATCHING PATTERN "*.so.*")
  install(DIRECTORY ${CUDAKIT_BUNDLE}/licenses DESTINATION ${SKBUILD_DATA_DIR}/share/doc/cudakit)
endif()
