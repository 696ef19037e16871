#!/usr/bin/env bash
# Builds and runs the Fashion-MNIST example or a lesson, from a fresh clone. Pictures go to out/.
# Usage: run.sh [DATA_FOLDER [SEED]] | run.sh lesson [NUMBER [SEED]]
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

list_lessons() {
  echo "Usage: $0 lesson NUMBER [SEED]"
  awk 'FNR == 1 { sub("// Lesson", " "); print }' "$root"/examples/lessons/[0-9]*.cpp
}

if [[ ${1-} == lesson ]]; then
  if (($# == 1)); then
    list_lessons
    exit
  fi
  if [[ $2 == [0-9] ]]; then number=0$2; else number=$2; fi
  sources=("$root/examples/lessons/$number"_*.cpp)
  if [[ ! -e ${sources[0]} ]]; then
    echo "There is no lesson '$2'." >&2
    list_lessons >&2
    exit 2
  fi
  shift 2
  program=lesson_$number
  packages=(graphviz)
else
  # A relative folder is meant from where the caller stands.
  if (($# > 0)) && [[ $1 != [/-]* ]]; then set -- "$PWD/$1" "${@:2}"; fi
  program=fashion_mnist
  packages=(graphviz dataset-fashion-mnist)
fi

cd "$root"
# shellcheck source=tools/setup.sh
source tools/setup.sh
install_packages "${build_packages[@]}" "${packages[@]}"

# CMake refuses to change the generator of a folder that it has configured.
if [[ ! -e build/CMakeCache.txt ]] && command -v ninja >/dev/null; then
  export CMAKE_GENERATOR=Ninja
fi
cmake -S . -B build -DGRADUS_BUILD_EXAMPLES=ON --log-level=WARNING
cores=$(nproc 2>/dev/null || getconf _NPROCESSORS_ONLN)
cmake --build build --target "$program" --parallel "$cores"

"build/examples/$program" "$@"
