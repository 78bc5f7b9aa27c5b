#!/usr/bin/env bash
# Builds the Windows zip with MinGW. Under Wine it runs the unit tests, and then, on the unpacked zip, the pins and a
# case for each command.
set -euo pipefail
source cmake/cross.sh
source tests/support/quietly.sh
source tests/support/runtimes.sh
linux=$(realpath "$1")
scratch=$(mktemp -d)
source tests/support/wine.sh

prepare_cross_build windows
cross_library windows /usr/src/googletest all
build build-windows all "${cross_options[@]}" -DBUILD_TESTING=ON -DNETPLAY_WARNINGS_AS_ERRORS=ON
unzip -q "$(cmake/package windows)" -d "$scratch"

for shard in 0 1; do
  GTEST_TOTAL_SHARDS=2 GTEST_SHARD_INDEX=$shard quietly wine build-windows/tests/netplay_tests.exe --gtest_brief=1 &
  shards+=($!)
done
for shard in "${shards[@]}"; do wait "$shard"; done

zip=$(echo "$scratch"/netplay-*)
# The program must need no other file.
mkdir "$scratch/alone"
cp "$zip/netplay.exe" "$scratch/alone"
printf '#!/bin/sh\nexec wine "%s" "$@"\n' "$scratch/alone/netplay.exe" >"$scratch/alone/netplay"
chmod +x "$scratch/alone/netplay"
tests/pins/run "$scratch/alone/netplay" --games build-windows/tests/games --skip colour crash

[[ -e build-windows/runtimes/node.exe ]] || quietly micromamba create --yes --prefix "$PWD/build-windows/runtimes" \
  --channel conda-forge --platform win-64 --no-deps dotnet-runtime=8 nodejs=20
[[ -e build-windows/powershell/bin/pwsh ]] || quietly micromamba create --yes --prefix "$PWD/build-windows/powershell" \
  --channel conda-forge powershell
LINUX_NETPLAY=$linux WINDOWS_NETPLAY=$scratch/alone/netplay UNPACKED_ZIP=$zip tests/platforms/windows_test.py
