# A relocatable tree. The component "bundled" is the shared libraries, which a .deb declares instead.
include(CMakePackageConfigHelpers)
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME main)

file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_target_properties(cudakit_main PROPERTIES INSTALL_RPATH $ORIGIN/${bin_to_lib}/cudakit)
set_target_properties(cudakit PROPERTIES INSTALL_RPATH $ORIGIN/cudakit)

install(TARGETS cudakit_main RUNTIME_DEPENDENCY_SET libraries)
install(TARGETS cudakit EXPORT cudakit RUNTIME_DEPENDENCY_SET libraries)
# The C and C++ runtimes belong to the system.
install(RUNTIME_DEPENDENCY_SET libraries
  PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|dl|rt|pthread|gcc_s|stdc\\+\\+)\\.so"
  LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/cudakit COMPONENT bundled)
install(DIRECTORY include/cudakit TYPE INCLUDE)

set(config_dir ${CMAKE_INSTALL_LIBDIR}/cmake/cudakit)
install(EXPORT cudakit NAMESPACE cudakit:: FILE cudakitConfig.cmake DESTINATION ${config_dir})
write_basic_package_version_file(cudakitConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/cudakitConfigVersion.cmake DESTINATION ${config_dir})

install_manual(${CMAKE_INSTALL_DATADIR})

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_CONTACT "The cudakit authors")
set(CPACK_PACKAGE_FILE_NAME cudakit-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# Nothing finds the libraries that are loaded on demand. The tarball leaves them to the system too:
# Debian's libtiff and libheif bring in JBIG-KIT and x265, which are under the GPL.
set(CPACK_CUDAKIT_LOADED_LIBRARIES ${LOADED_LIBRARIES})
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_PROJECT_CONFIG_FILE ${CMAKE_CURRENT_LIST_DIR}/PerPackage.cmake)
include(CPack)
