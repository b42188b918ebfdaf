# shellcheck shell=bash disable=SC2154 # setup.sh sets the variables.
# Wheels for manylinux_2_28. The compiler, that C library and the format libraries are conda-forge's.

wheel_pythons=(3.10 3.11 3.12) # The last one's wheel serves every later Python too.
# Later builds of Lerc, which libtiff uses, and of muparser need a newer libstdc++ than manylinux_2_28 has.
wheel_packages=(gxx_linux-64=13 sysroot_linux-64=2.28 cli11 fast_float fmt isa-l lcms2 lerc=4.0.0=h27087fc_0
  libdeflate libheif libhwy libjpeg-turbo libtiff libwebp-base libzip muparser=2.2.6.1 nlohmann_json
  'spdlog>=1.17' zstd)
# Not libheif: it brings in x265, which is under the GPL. A wheel uses the system's, if there is one.
bundled_libraries=(deflate isal jpeg lcms2 muparser tiff webp zip zstd)

# bundle_library CONDA BUNDLE FILE: copies it, and what it needs, under names that no other library in
# a Python process can have. The C and C++ runtimes belong to the system. Prints its new name.
bundle_library() {
  local conda=$1 bundle=$2 soname name needed
  soname=$(patchelf --print-soname "$3")
  name=${soname/.so/-cudakit.so}
  if [[ ! -e $bundle/lib/$name ]]; then
    strip -o "$bundle/lib/$name" "$3"
    patchelf --set-soname "$name" "$bundle/lib/$name"
    # shellcheck disable=SC2016 # $ORIGIN is for the loader.
    patchelf --set-rpath '$ORIGIN' "$bundle/lib/$name"
    for needed in $(patchelf --print-needed "$3"); do
      [[ ! -e $conda/lib/$needed || $needed =~ ^lib(stdc\+\+|gcc_s)\. ]] || patchelf --replace-needed "$needed" \
        "$(bundle_library "$conda" "$bundle" "$conda/lib/$needed")" "$bundle/lib/$name"
    done
    copy_licence "$conda" "$bundle" "lib/$soname"
  fi
  echo "$name"
}

# copy_licence CONDA BUNDLE PATH: that of the conda package which has the file.
copy_licence() {
  local record package
  record=$(grep -lF "\"$3\"" "$1"/conda-meta/*.json | head -n 1)
  package=$(python3 -c 'import json, sys; print(json.load(sys.stdin)["link"]["source"])' <"$record")
  [[ ! -d $package/info/licenses ]] || cp -rT "$package/info/licenses" "$2/licenses/$(basename "$package")"
}

package_wheels() {
  install_packages binutils ccache cmake fonts-roboto-unhinted libstb-dev ninja-build patchelf python3
  local work=$root/build-wheel library version
  local conda=$work/conda bundle=$work/bundle
  create_conda_environment "$conda" "${wheel_packages[@]}"
  # This compiler would have every binary look for libraries in its own folder.
  sed -i "s|%{!static:-rpath [^}]*}||" "$conda"/lib/gcc/*/*/specs
  rm -rf "$bundle" "$work/unlabelled"
  mkdir -p "$bundle"/{include,lib,licenses}
  ln -s /usr/include/stb "$bundle/include/stb"
  for library in "${bundled_libraries[@]}"; do
    ln -s "$(bundle_library "$conda" "$bundle" "$conda/lib/lib$library.so")" "$bundle/lib/lib$library.so"
  done

  local compiler=$conda/bin/x86_64-conda-linux-gnu-g++
  local options=(CUDAKIT_BUNDLE="$bundle" CMAKE_PREFIX_PATH="$bundle;$conda"
    CMAKE_IGNORE_PREFIX_PATH="/usr;/usr/local;/" CMAKE_CXX_COMPILER="$compiler"
    CMAKE_CUDA_HOST_COMPILER="$compiler" CMAKE_{CXX,CUDA}_COMPILER_LAUNCHER=ccache
    CUDAKIT_GPUS="${CUDAKIT_GPUS:-75;80;86;89;90;100;120}")
  for version in "${wheel_pythons[@]}"; do
    create_conda_environment "$work/python$version" "python=$version" pip
    "$work/python$version/bin/python" -m pip wheel --quiet --no-deps "$root" --wheel-dir "$work/unlabelled" \
      --config-settings build-dir="$work/build" "${options[@]/#/--config-settings=cmake.define.}"
  done

  local python=$work/python${wheel_pythons[-1]}/bin/python wheel
  "$python" -m pip install --quiet auditwheel wheel
  mkdir -p "$root/build-package"
  for wheel in "$work"/unlabelled/*.whl; do
    if ! "$python" -m auditwheel show "$wheel" | tr '\n' ' ' |
      grep -qE 'platform +tag: +"manylinux_2_(1[0-9]|2[0-8])_'; then
      "$python" -m auditwheel show "$wheel" >&2
      return 1
    fi
    mv "$work/unlabelled/$("$python" -m wheel tags --platform-tag manylinux_2_28_x86_64 "$wheel")" "$root/build-package"
  done
  rm -rf "$work/target"
  "$python" -m pip install --quiet --no-index --find-links "$root/build-package" --target "$work/target" cudakit
  PYTHONPATH=$work/target "$python" -c 'import cudakit'
  "$work/target/bin/cudakit" --version
}
