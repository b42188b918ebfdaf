# Sets CUDAKIT_VERSION_DEFINITIONS, for --version.
set(commit "unknown")
find_package(Git QUIET)
if(GIT_FOUND AND EXISTS ${PROJECT_SOURCE_DIR}/.git)
  execute_process(COMMAND ${GIT_EXECUTABLE} rev-parse --short=12 HEAD
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} OUTPUT_VARIABLE head OUTPUT_STRIP_TRAILING_WHITESPACE
    ERROR_QUIET RESULT_VARIABLE failed)
  if(NOT failed)
    set(commit ${head})
  endif()
  # It changes with every commit and checkout.
  if(EXISTS ${PROJECT_SOURCE_DIR}/.git/logs/HEAD)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/.git/logs/HEAD)
  endif()
endif()

set(architectures "none (built without CUDA)")
if(CUDAKIT_WITH_CUDA)
  set(machine_code "")
  set(ptx "")
  foreach(architecture ${CMAKE_CUDA_ARCHITECTURES})
    string(REGEX REPLACE "-(real|virtual)$" "" number ${architecture})
    if(NOT architecture MATCHES "-virtual$")
      list(APPEND machine_code sm_${number})
    endif()
    if(NOT architecture MATCHES "-real$")
      list(APPEND ptx "PTX for sm_${number} and later")
    endif()
  endforeach()
  list(APPEND machine_code ${ptx})
  list(JOIN machine_code ", " architectures)
endif()

list(JOIN FORMATS ", " formats)
if(LEFT_OUT_FORMATS)
  list(JOIN LEFT_OUT_FORMATS ", " left_out)
  string(APPEND formats "\\nLeft out: ${left_out}")
endif()

set(CUDAKIT_VERSION_DEFINITIONS CUDAKIT_FORMATS="${formats}" CUDAKIT_VERSION="${PROJECT_VERSION}" CUDAKIT_COMMIT="${commit}"
  CUDAKIT_ARCHITECTURES="${architectures}")
