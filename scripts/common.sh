# shellcheck shell=bash
# What the scripts share. Sourcing this moves to the top of the source tree.

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit

# Installs those of the Debian or Ubuntu packages that are missing.
need_packages() {
  local package missing=() as_root=()
  for package in "$@"; do
    [[ $(dpkg-query --show --showformat '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  ((EUID == 0)) || as_root=(sudo)
  echo "Installing ${missing[*]}"
  "${as_root[@]}" apt-get update --quiet=2
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install --yes --quiet=2 --no-install-recommends "${missing[@]}"
}

# shellcheck disable=SC2034  # For the scripts that source this.
basic_packages=(g++ cmake ninja-build ocl-icd-opencl-dev opencl-clhpp-headers nlohmann-json3-dev libfmt-dev
  libcli11-dev pocl-opencl-icd libopenblas0-pthread python3-numpy)

# Builds into build/, with the given options for CMake, and those in CMAKE_ARGS.
build() {
  local generator=(-G Ninja) options
  read -ra options <<<"${CMAKE_ARGS:-}"
  [[ ! -e build/CMakeCache.txt ]] || generator=()
  cmake -S . -B build "${generator[@]}" --log-level=WARNING "${options[@]}" "$@"
  cmake --build build --parallel "$(nproc)"
}

# Builds, empties the directory $1 and moves there, with an installation in it that pkg-config finds.
enter_with_installation() {
  build -DBUILD_TESTING=OFF
  rm -rf "$1"
  cmake --install build --prefix "$1/offblas" >/dev/null
  cd "$1" || exit
  export PKG_CONFIG_PATH=$PWD/offblas/lib/pkgconfig
}

# Fails unless the report $1 shows that each of the other arguments, a routine, ran on the device.
expect_device_calls() {
  local routine calls
  for routine in "${@:2}"; do
    calls=$(jq ".routines.$routine.device_calls // 0" "$1")
    echo "$routine: $calls calls on the device"
    ((calls > 0))
  done
}
