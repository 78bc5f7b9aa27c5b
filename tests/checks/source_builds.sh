#!/usr/bin/env bash
# Builds netplay from a git URL, by FetchContent, and plays outside the checkout.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."
source cmake/build.sh
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
source tests/support/quietly.sh
program=$(realpath "$1")

# A repository of the files as they are now, committed or not.
mkdir "$scratch/origin"
git ls-files -z --cached --others --exclude-standard | tar -c --null --ignore-failed-read -T - | tar -x -C "$scratch/origin"
cd "$scratch"
unset "${!GIT_@}"
quietly git -C origin init --initial-branch main
quietly git -C origin add .
quietly git -C origin -c user.name=check -c user.email=check@example.invalid commit --no-gpg-sign -m "All files"
url=file://$scratch/origin

cp -r origin/docs/examples studio

cat >studio/CMakeLists.txt <<END
cmake_minimum_required(VERSION 3.20)
project(studio LANGUAGES C CXX)
include(FetchContent)
FetchContent_Declare(netplay GIT_REPOSITORY $url GIT_TAG main)
FetchContent_MakeAvailable(netplay)
find_package(GTest REQUIRED)
add_library(hovercraft MODULE c-game/hovercraft.c)
target_link_libraries(hovercraft PRIVATE netplay::game m)
add_executable(tests gtest/hovercraft_test.cpp c-game/hovercraft.c)
target_link_libraries(tests PRIVATE netplay::playtest GTest::gtest_main)
enable_testing()
add_test(NAME linked COMMAND tests)
add_test(NAME loaded COMMAND netplay::program --game \$<TARGET_FILE:hovercraft> --duration 5s --expect "game.speed.max > 1")
END
# Each file is compiled alone here, which finds an include that only its neighbours in a unit provide.
quietly cmake -S studio -B studio/build -G Ninja -DNETPLAY_UNITY=OFF
quietly cmake --build studio/build --parallel "$(cores)"
quietly ctest --test-dir studio/build --output-on-failure --no-tests=error
# This build is unoptimized, which spares same_bytes.sh one.
for scenario in origin/tests/pins/inputs/{fighters,owners,stream,world}.json; do
  diff <("$program" "$scenario" --json || true) <(studio/build/_deps/netplay-build/netplay "$scenario" --json || true)
done
echo "A FetchContent builds and plays, with the same results."
