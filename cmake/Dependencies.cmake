# scripts/lib/setup.sh lists the Debian packages that provide these.
find_package(Threads REQUIRED)
find_package(CLI11 REQUIRED)
find_package(FastFloat REQUIRED)
find_package(fmt REQUIRED)
find_package(spdlog REQUIRED)
find_package(nlohmann_json REQUIRED)

# Highway's headers alone: see src/cpu/dispatch.hpp.
find_path(HIGHWAY_INCLUDE_DIR hwy/highway.h REQUIRED)

# Static where there is a choice, because every shared library lengthens the start.
find_library(STB_LIBRARY NAMES libstb.a stb REQUIRED)
find_library(DEFLATE_LIBRARY NAMES libdeflate.a deflate REQUIRED)
find_library(JPEG_LIBRARY NAMES libjpeg.a jpeg REQUIRED)
