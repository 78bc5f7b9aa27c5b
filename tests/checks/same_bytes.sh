#!/usr/bin/env bash
# The same results as the program's, from g++ and clang, unoptimized and optimized, with and without fused multiply-add.
# With those of source_builds.sh and arm64.sh, four builds cover each pair of choices. --all, as $2, makes all eight.
set -euo pipefail
source cmake/build.sh
netplay=$1
scenarios=(tests/pins/inputs/{fighters,owners,stream,world}.json)

builds=("clang++-19 -O0 -mfma" "clang++-19 -O2")
if [[ ${2-} == --all ]]; then builds+=(g++\ -O{0,2}{," -mfma"} "clang++-19 -O0" "clang++-19 -O2 -mfma"); fi
for choice in "${builds[@]}"; do
  # Where there is no such flag, as on Arm, the compiler may fuse without being asked.
  grep -qw fma /proc/cpuinfo || choice=${choice% -mfma}
  folder=build-same/${choice// /}
  build "$folder" print_results -DCMAKE_BUILD_TYPE=Plain -DCMAKE_CXX_COMPILER="${choice%% *}" \
    -DCMAKE_CXX_FLAGS="${choice#* }" 2> >(grep -v '^Building in' >&2)
  for scenario in "${scenarios[@]}"; do
    diff <("$netplay" "$scenario" --json || true) <("$folder/tests/print_results" "$scenario")
  done
  echo "$choice: the same"
done
