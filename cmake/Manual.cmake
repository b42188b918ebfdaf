# install_manual(FOLDER): the man page, the completions, the docs and the licences, under a share/.
function(install_manual data)
  set(generated ${PROJECT_BINARY_DIR}/generated)
  install(FILES ${generated}/cudakit.1 DESTINATION ${data}/man/man1)
  install(FILES ${generated}/cudakit.bash DESTINATION ${data}/bash-completion/completions RENAME cudakit)
  install(FILES ${generated}/cudakit.zsh DESTINATION ${data}/zsh/vendor-completions RENAME _cudakit)
  install(FILES ${generated}/cudakit.fish DESTINATION ${data}/fish/vendor_completions.d)

  set(source ${PROJECT_SOURCE_DIR})
  set(doc ${data}/doc/cudakit)
  foreach(page CHANGELOG.md CONTRIBUTING.md LICENSE NOTICE.md README.md)
    install(FILES ${source}/${page} DESTINATION ${doc})
  endforeach()
  install(FILES ${source}/LICENSE DESTINATION ${doc} RENAME copyright)
  # The tutorial sends its reader to these.
  foreach(folder array block ladder pixel)
    install(DIRECTORY ${source}/kernels/${folder} DESTINATION ${doc}/kernels)
  endforeach()
  install(DIRECTORY ${source}/docs ${source}/assets ${source}/examples DESTINATION ${doc}
    PATTERN .clang-tidy EXCLUDE)

  foreach(package fonts-roboto-unhinted libcli11-dev libdeflate-dev libfast-float-dev libfmt-dev libhwy-dev
                  libjpeg62-turbo-dev libspdlog-dev libstb-dev libwebp-dev nlohmann-json3-dev)
    file(REAL_PATH /usr/share/doc/${package}/copyright notice)
    string(REGEX REPLACE "-(dev|unhinted)$" ".txt" name ${package})
    install(FILES ${notice} DESTINATION ${doc}/licenses RENAME ${name} OPTIONAL)
  endforeach()
  install(FILES /usr/share/common-licenses/Apache-2.0 DESTINATION ${doc}/licenses OPTIONAL)
  if(CUDAKIT_WITH_CUDA)
    install(FILES ${CUDAToolkit_BIN_DIR}/../EULA.txt DESTINATION ${doc}/licenses RENAME cuda.txt OPTIONAL)
  endif()
endfunction()
