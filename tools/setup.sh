# shellcheck shell=bash
# Sourced by the other scripts: installs the Debian packages that they need.

# What the two libraries are built with.
# shellcheck disable=SC2034  # the scripts that source this file read it
build_packages=(g++ cmake ninja-build libfmt-dev libhwy-dev zlib1g-dev libeigen3-dev)
build_packages+=(nlohmann-json3-dev libcsv-dev libutf8proc-dev)

# Prints those of the packages named that are not installed, one to a line.
missing_packages() {
  local package status
  for package in "$@"; do
    status=$(dpkg-query --show --showformat='${Status}' "$package" 2>/dev/null) || true
    [[ $status == *"ok installed"* ]] || echo "$package"
  done
}

apt_get() {
  local command=(env DEBIAN_FRONTEND=noninteractive apt-get -qq "$@")
  if ((EUID == 0)); then "${command[@]}"; else sudo "${command[@]}"; fi
}

# Installs those of the packages named that are missing, and lists any that it could not.
# It always succeeds: the software may have come another way, and CMake stops if it cannot go on.
install_packages() {
  if ! command -v apt-get >/dev/null; then
    echo "This system has no apt-get. Gradus uses what Debian calls: $*" >&2
    return 0
  fi

  local missing package
  mapfile -t missing < <(missing_packages "$@")
  ((${#missing[@]} > 0)) || return 0

  if ((EUID == 0)) || { command -v sudo >/dev/null && sudo true; }; then
    echo "Installing ${missing[*]}" >&2
    apt_get update || true
    # One unknown name makes apt-get refuse the whole list, so then each is tried alone.
    apt_get install --yes --no-install-recommends "${missing[@]}" >/dev/null ||
      for package in "${missing[@]}"; do
        apt_get install --yes --no-install-recommends "$package" >/dev/null || true
      done
    mapfile -t missing < <(missing_packages "${missing[@]}")
  fi
  if ((${#missing[@]} > 0)); then
    echo "Going on without these. To add them, as root: apt-get install ${missing[*]}" >&2
  fi
}
