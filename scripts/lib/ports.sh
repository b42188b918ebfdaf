# shellcheck shell=bash
# Fetching other machines' libraries and compilers into a folder. The host's own stay as they are.

# unpack_arm64_packages FOLDER PACKAGE...: with what they depend on, by an apt state of its own.
unpack_arm64_packages() {
  local folder=$1 state=$1/apt package link
  shift
  [[ $(cat "$folder/packages" 2>/dev/null) != "$*" ]] || return 0
  rm -rf "$folder"
  mkdir -p "$state"/{lists,archives}/partial
  touch "$state/status"
  local apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64
    -o APT::Sandbox::User="$(id -un)" -o Debug::NoLocking=true -o Dir::Cache="$state"
    -o Dir::State="$state" -o Dir::State::status="$state/status")
  "${apt[@]}" update
  "${apt[@]}" install --download-only --no-install-recommends -y "$@"
  for package in "$state"/archives/*.deb; do
    # The cross compiler brings its own C and C++ runtimes.
    [[ ${package##*/} =~ ^(libc6|libc-|libgcc|libstdc|linux-libc) ]] || dpkg-deb -x "$package" "$folder"
  done
  # But not the converters that iconv loads.
  dpkg-deb --fsys-tarfile "$state"/archives/libc6_*.deb | tar -x -C "$folder" --wildcards '*/gconv'
  # An absolute link would lead to the host's files.
  find "$folder" -type l -lname '/*' | while read -r link; do
    ln -sfn "$folder$(readlink "$link")" "$link"
  done
  rm -rf "$state"
  echo "$*" >"$folder/packages"
}

# create_conda_environment FOLDER PACKAGE...
create_conda_environment() {
  local folder=$1
  shift
  [[ $(cat "$folder/packages" 2>/dev/null) != "$*" ]] || return 0
  if ! command -v micromamba >/dev/null; then
    echo "cudakit: micromamba is not on the PATH. Install it; it fetches from conda-forge: $*" >&2
    return 1
  fi
  rm -rf "$folder"
  micromamba create --quiet --yes --prefix "$folder" --override-channels --channel conda-forge "$@"
  echo "$*" >"$folder/packages"
}
