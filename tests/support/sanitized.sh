# shellcheck shell=bash
# Builds with clang's sanitizers. Source it from the top of the checkout.
source cmake/build.sh
install_packages cmake/packages.txt tests/packages/*.txt tests/checks/hardening.txt

# A test's game must die of its signal, for the process that watches it to name.
export ASAN_OPTIONS=handle_segv=0 UBSAN_OPTIONS=handle_segv=0

# build_sanitized FOLDER TARGET FLAGS [CMAKE_OPTION...]
build_sanitized() {
  build "$1" "$2" -DCMAKE_BUILD_TYPE=Sanitized -DCMAKE_C_COMPILER=clang-19 -DCMAKE_CXX_COMPILER=clang++-19 \
    -DCMAKE_CXX_FLAGS="-O1 -gline-tables-only -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS $3" \
    -DNETPLAY_WARNINGS_AS_ERRORS=ON "${@:4}"
}

# One build serves the tests and the fuzzers. Tracing comparisons would make the tests several times slower.
build_with_asan() {
  build_sanitized build-asan "$1" "-fsanitize=address,undefined,float-cast-overflow -fsanitize-coverage=inline-8bit-counters,pc-table" \
    -DNETPLAY_FUZZER=ON
}
