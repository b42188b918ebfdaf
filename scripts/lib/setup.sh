# shellcheck shell=bash disable=SC2034 # The scripts use the variables.
# Installing and building, for the scripts beside this folder. Nothing here writes to stdout.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
export CCACHE_BASEDIR=${CCACHE_BASEDIR:-$root} # Checkouts in different places then share a cache.
export CCACHE_SLOPPINESS=${CCACHE_SLOPPINESS:-pch_defines,time_macros} # For precompiled headers.
build_dir=$root/build
python=$root/build/python/bin/python

library_packages=(libcli11-dev libdeflate-dev libfast-float-dev libfmt-dev libheif-dev libhwy-dev
  libisal-dev libjpeg-dev liblcms2-dev libmuparser-dev libspdlog-dev libstb-dev libtiff-dev
  libwebp-dev libzip-dev libzstd-dev nlohmann-json3-dev)
test_library_packages=(libgtest-dev zlib1g-dev)
build_packages=(ccache cmake fonts-roboto-unhinted g++ ninja-build "${library_packages[@]}")
packaging_packages=(dpkg-dev file)
clang_packages=(clang-22 libclang-rt-22-dev)
test_packages=("${test_library_packages[@]}" ffmpeg libavif-bin libheif-examples libimage-exiftool-perl
  libtiff-tools python3-pil python3-png python3-pytest python3-venv strace time webp zstd)

install_packages() {
  if ! command -v dpkg-query >/dev/null || ! command -v apt-get >/dev/null; then
    [[ -e $build_dir/build.ninja ]] ||
      echo "cudakit: this is not Debian; install your system's equivalents of: $*" >&2
    return
  fi
  local package missing=() known=() as_root=() unknown=$root/build/unknown-packages
  for package in "$@"; do
    [[ $(dpkg-query -W -f='${db:Status-Status} ' "$package" 2>/dev/null) =~ (^|\ )installed ]] ||
      grep -qsxF "$package" "$unknown" ||
      missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0

  echo "cudakit: installing the missing Debian packages: ${missing[*]}" >&2
  if ((EUID != 0)); then
    if ! command -v sudo >/dev/null; then
      echo "cudakit: that needs root; as root, run: apt-get install ${missing[*]}" >&2
      return 1
    fi
    as_root=(sudo)
  fi
  "${as_root[@]}" apt-get update -qq </dev/null >&2
  for package in "${missing[@]}"; do
    if [[ $(apt-cache show "$package" 2>/dev/null) ]]; then
      known+=("$package")
    else
      echo "cudakit: this system has no package $package, so the build goes on without it" >&2
      mkdir -p "$root/build"
      echo "$package" >>"$unknown"
    fi
  done
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get -o DPkg::Lock::Timeout=300 install -y -qq --no-install-recommends "${known[@]}" </dev/null >&2
}

# The compute capabilities of this machine's GPUs, as in "86;90". Nothing if it has none.
present_gpus() {
  { nvidia-smi --query-gpu=compute_cap --format=csv,noheader </dev/null 2>/dev/null || true; } |
    sed -nE 's/^([0-9]+)\.([0-9])$/\1\2/p' | sort -nu | paste -sd ';'
}

# configure PRESET [CMAKE_OPTION...]: also points build_dir at that preset's folder.
configure() {
  local preset=$1 gpus=
  shift
  [[ $preset == release ]] || build_dir=$root/build-$preset
  [[ $preset != release ]] || gpus=$(present_gpus)
  if command -v ccache >/dev/null; then
    local -x CMAKE_CXX_COMPILER_LAUNCHER=${CMAKE_CXX_COMPILER_LAUNCHER-ccache}
    local -x CMAKE_CUDA_COMPILER_LAUNCHER=${CMAKE_CUDA_COMPILER_LAUNCHER-ccache}
  fi
  cmake -S "$root" --preset "$preset" --log-level=NOTICE ${gpus:+"-DCUDAKIT_GPUS=$gpus"} "$@" \
    </dev/null >&2
}

# build TARGET...: silent when there is nothing to do.
build() {
  ninja -C "$build_dir" "$@" </dev/null |
    { grep --line-buffered -v -e '^ninja: no work' -e '^ninja: Entering' -e 'Re-checking globbed' || true; } >&2
}

set_up_for_running() {
  install_packages "${build_packages[@]}"
  local gpus
  gpus=$(present_gpus)
  if [[ ! -e $build_dir/build.ninja ]]; then
    configure release -DCUDAKIT_TESTS=OFF -DCUDAKIT_HOST_SIMD=ON
  elif [[ -n $gpus ]] && ! grep -qx "CUDAKIT_GPUS:STRING=$gpus" "$build_dir/CMakeCache.txt"; then
    configure release # On a cluster, the first build is often on a node with no GPU.
  fi
  build cudakit_main
}

# The tests compare with NumPy 2, which is newer than Debian 12's, a tifffile to match, and the
# safetensors package. The rest is the system's.
set_up_python() {
  local system=/usr/bin/python3
  [[ -x $system ]] || system=python3
  "$python" -c 'import numpy, safetensors, tifffile; assert int(numpy.__version__.split(".")[0]) >= 2' 2>/dev/null &&
    return
  "$system" -m venv --system-site-packages "$root/build/python"
  "$python" -m pip install --quiet --disable-pip-version-check 'numpy>=2,<3' 'tifffile>=2024.8' \
    safetensors >&2
}

# set_up_for_testing PRESET [CMAKE_OPTION...]
set_up_for_testing() {
  install_packages "${build_packages[@]}" "${test_packages[@]}"
  set_up_python
  configure "$@" -DCUDAKIT_PYTHON="$python" -DCUDAKIT_TESTS=ON -DCUDAKIT_HOST_SIMD=OFF
}

# run_tests PRESET [CTEST_ARG...]
run_tests() {
  if [[ -z ${CUDAKIT_TEST_DATA:-} && -d $root/../shared/data ]]; then
    export CUDAKIT_TEST_DATA=$root/../shared/data
  fi
  cd "$root" && ctest -j "$(nproc)" --preset "$@"
}
