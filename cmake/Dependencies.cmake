# scripts/lib/setup.sh lists the Debian packages that provide these.
find_package(Threads REQUIRED)
find_package(FastFloat REQUIRED)
find_package(fmt REQUIRED)
if(CUDAKIT_TOOL)
  find_package(CLI11 REQUIRED)
  find_package(nlohmann_json REQUIRED)
  find_package(spdlog REQUIRED)
endif()

# Highway's headers alone: see src/cpu/dispatch.hpp.
find_path(HIGHWAY_INCLUDE_DIR hwy/highway.h REQUIRED)

# The binary takes the static ones, because every shared library lengthens its start. Those are not
# built to go into a shared library, so libcudakit.so takes the others.
foreach(codec stb deflate jpeg webp)
  find_library(CUDAKIT_STATIC_${codec} NAMES lib${codec}.a ${codec} REQUIRED)
  find_library(CUDAKIT_SHARED_${codec} NAMES ${codec} REQUIRED)
  list(APPEND STATIC_CODECS ${CUDAKIT_STATIC_${codec}})
  list(APPEND SHARED_CODECS ${CUDAKIT_SHARED_${codec}})
endforeach()
# From 1.3 on, a part of libwebp is a library of its own.
find_library(CUDAKIT_STATIC_sharpyuv NAMES libsharpyuv.a sharpyuv)
if(CUDAKIT_STATIC_sharpyuv)
  list(APPEND STATIC_CODECS ${CUDAKIT_STATIC_sharpyuv})
endif()

# Only the headers of these: each is loaded when a file needs it. See src/base/shared_library.hpp.
find_path(TIFF_INCLUDE_DIR tiffio.h REQUIRED)
find_path(HEIF_INCLUDE_DIR libheif/heif.h REQUIRED)
find_path(LCMS_INCLUDE_DIR lcms2.h REQUIRED)
