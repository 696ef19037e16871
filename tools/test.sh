#!/usr/bin/env bash
# Builds everything and runs every test, from a fresh clone. Usage: test.sh [CMAKE_OPTION...]
set -euo pipefail

cd "$(dirname "${BASH_SOURCE[0]}")/.."
# shellcheck source=tools/setup.sh
source tools/setup.sh
install_packages "${build_packages[@]}" catch2 graphviz libcli11-dev

# CMake refuses to change the generator of a folder that it has configured.
if [[ ! -e build/CMakeCache.txt ]] && command -v ninja >/dev/null; then
  export CMAKE_GENERATOR=Ninja
fi
cores=$(nproc 2>/dev/null || getconf _NPROCESSORS_ONLN)
cmake -S . -B build -DBUILD_TESTING=ON "$@"
cmake --build build --parallel "$cores"
ctest --test-dir build --parallel "$cores" --output-on-failure --no-tests=error
