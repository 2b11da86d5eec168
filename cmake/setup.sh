# shellcheck shell=bash
# Sourced by the scripts that start from a bare Debian 12 or Ubuntu 24.04 machine.
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
PATH=$PATH:/usr/local/cuda/bin:/opt/rocm/bin

# shellcheck disable=SC2034 # For the scripts that source this one.
{
  build_packages=(gcc g++ make cmake python3 libclang-16-dev libisl-dev libelf-dev)
  test_packages=(check pkg-config ccache ninja-build libopenmpi-dev openmpi-bin)
  hip_packages=(hipcc libamdhip64-dev)
}

# Installs those of the named packages that are missing.
install_packages() {
  if ! command -v apt-get >/dev/null; then
    echo "This is not Debian or Ubuntu. Going on in the hope that you have: $*" >&2
    return
  fi
  local package missing=() apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq)
  for package; do
    dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' ||
      missing+=("$package")
  done
  [ ${#missing[@]} -gt 0 ] || return 0
  echo "Installing ${missing[*]}"
  [ "$(id -u)" = 0 ] || apt=(sudo "${apt[@]}")
  "${apt[@]}" update || true # It fails for any one source that is out of order.
  "${apt[@]}" install -y --no-install-recommends "${missing[@]}" >/dev/null
}

# usage: build FOLDER [CMAKE_ARGUMENT...]
build() {
  cmake -S "$root" -B "$1" --log-level=WARNING "${@:2}"
  cmake --build "$1" -j "$(nproc)"
}
