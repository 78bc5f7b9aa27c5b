#!/usr/bin/env bash
# Compiles and links for macOS with zig. Nothing here can run the result.
set -euo pipefail
source cmake/cross.sh
source tests/support/quietly.sh

[[ -e build-macos/zig/bin/zig ]] || quietly micromamba create --yes --prefix "$PWD/build-macos/zig" --channel conda-forge zig
PATH=$PWD/build-macos/zig/bin:$PATH
export ZIG_GLOBAL_CACHE_DIR=$PWD/build-macos/cache ZIG_LOCAL_CACHE_DIR=$PWD/build-macos/cache
prepare_cross_build macos
# An array's iterator is then no pointer, as with Visual Studio.
strict=(-D_LIBCPP_ABI_USE_WRAP_ITER_IN_STD_{ARRAY,STRING_VIEW})
build build-macos netplay "${cross_options[@]}" -DBUILD_TESTING=OFF -DNETPLAY_WARNINGS_AS_ERRORS=ON \
  -DCMAKE_BUILD_TYPE=Plain -DCMAKE_CXX_FLAGS="-O0 -g0 -fno-sanitize=undefined ${strict[*]}"
file build-macos/netplay build-macos/netplay.node | grep -c 'Mach-O 64-bit arm64' | grep -qx 2
echo "It compiles and links for macOS."
