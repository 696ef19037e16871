#!/usr/bin/env bash
# Builds and runs the Fashion-MNIST example, from a fresh clone. Usage: run.sh [DATA_FOLDER [SEED]]
set -euo pipefail

# A relative folder is meant from where the caller stands.
if (($# > 0)) && [[ $1 != [/-]* ]]; then set -- "$PWD/$1" "${@:2}"; fi

cd "$(dirname "${BASH_SOURCE[0]}")/.."
# shellcheck source=tools/setup.sh
source tools/setup.sh
install_packages "${build_packages[@]}" graphviz dataset-fashion-mnist

# CMake refuses to change the generator of a folder that it has configured.
if [[ ! -e build/CMakeCache.txt ]] && command -v ninja >/dev/null; then
  export CMAKE_GENERATOR=Ninja
fi
cmake -S . -B build -DGRADUS_BUILD_EXAMPLES=ON --log-level=WARNING
cores=$(nproc 2>/dev/null || getconf _NPROCESSORS_ONLN)
cmake --build build --target fashion_mnist --parallel "$cores"

build/examples/fashion_mnist "$@"

if command -v dot >/dev/null; then
  dot -Tsvg out/graph.dot -o out/graph.svg
  echo "The picture of the graph is out/graph.svg"
else
  echo "With Graphviz installed, out/graph.dot also becomes a picture."
fi
