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

set(generated ${PROJECT_BINARY_DIR}/generated)
set(data ${CMAKE_INSTALL_DATADIR})
install(FILES ${generated}/cudakit.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${generated}/cudakit.bash DESTINATION ${data}/bash-completion/completions RENAME cudakit)
install(FILES ${generated}/cudakit.zsh DESTINATION ${data}/zsh/vendor-completions RENAME _cudakit)
install(FILES ${generated}/cudakit.fish DESTINATION ${data}/fish/vendor_completions.d)

install(FILES CHANGELOG.md CONTRIBUTING.md LICENSE NOTICE.md README.md TYPE DOC)
install(FILES LICENSE TYPE DOC RENAME copyright)
# The tutorial sends its reader to these.
install(DIRECTORY kernels/array kernels/block kernels/ladder DESTINATION ${CMAKE_INSTALL_DOCDIR}/kernels)
install(DIRECTORY docs assets examples TYPE DOC PATTERN .clang-tidy EXCLUDE)
foreach(package fonts-roboto-unhinted libcli11-dev libdeflate-dev libfast-float-dev libfmt-dev libhwy-dev
                libjpeg62-turbo-dev libspdlog-dev libstb-dev libwebp-dev nlohmann-json3-dev)
  file(REAL_PATH /usr/share/doc/${package}/copyright notice)
  string(REGEX REPLACE "-(dev|unhinted)$" ".txt" name ${package})
  install(FILES ${notice} DESTINATION ${CMAKE_INSTALL_DOCDIR}/licenses RENAME ${name} OPTIONAL)
endforeach()
install(FILES /usr/share/common-licenses/Apache-2.0 DESTINATION ${CMAKE_INSTALL_DOCDIR}/licenses OPTIONAL)

if(CUDAKIT_WITH_CUDA)
  install(FILES ${CUDAToolkit_BIN_DIR}/../EULA.txt DESTINATION ${CMAKE_INSTALL_DOCDIR}/licenses
    RENAME cuda.txt OPTIONAL)
endif()

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_CONTACT "The cudakit authors")
set(CPACK_PACKAGE_FILE_NAME cudakit-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# These are loaded on demand, so nothing finds them. The tarball leaves them to the system too:
# Debian's libtiff and libheif bring in JBIG-KIT and x265, which are under the GPL.
set(CPACK_DEBIAN_PACKAGE_DEPENDS
  "libheif1 (>= 1.15), libisal2, liblcms2-2, libmuparser2v5, libtiff6, libzip4, libzstd1")
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_PROJECT_CONFIG_FILE ${CMAKE_CURRENT_LIST_DIR}/PerPackage.cmake)
include(CPack)
