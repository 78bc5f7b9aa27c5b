#!/usr/bin/env bash
# Packs the existing build as a .deb and a tarball. Each must work outside the checkout, and the examples that they hold
# must build against them and pass.
set -euo pipefail
build=$(dirname "$(realpath "$1")")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
source tests/support/quietly.sh
cd "$scratch"

quietly cpack --config "$build/CPackConfig.cmake" -B packages
mkdir tarball
tar -xzf packages/netplay-*.tar.gz -C tarball --strip-components 1
dpkg-deb --extract packages/netplay_*.deb deb
depends=$(dpkg-deb --field packages/netplay_*.deb Depends)
quietly grep libuv1 <<<"$depends"

for prefix in "$scratch/tarball" "$scratch/deb/usr"; do
  quietly "$prefix/bin/netplay" --duration 5s --loss 5% --expect 'snapshots_lost > 0'
  quietly ls "$prefix"/lib/netplay/netplay{.node,-node.cjs,.runtimeconfig.json}
  quietly "$prefix/bin/netplay" live --clock virtual --duration 5s --expect 'up_packet_rate.mean >= 50' \
    --server "$build/tests/ticker server udp {port}" --client "$build/tests/ticker client udp {port} {player}"
  quietly diff <(ls "$prefix/include/netplay") <(printf '%s\n' game.h playtest.h probe.h)

  groff -man -Tascii -P-cbou -ww "$prefix/share/man/man1/netplay.1" >manual 2>warnings
  quietly diff warnings /dev/null
  "$prefix/bin/netplay" --help | sed -n '/^Commands/,/^$/s/^  \([a-z]*\) .*/\1/p' >commands
  quietly grep -x check commands
  while read -r command; do
    quietly grep "netplay $command" manual
    for flag in $("$prefix/bin/netplay" "$command" --help | grep -oE '^  --[a-z-]+' | grep -vE 'help|version'); do
      quietly grep -e "$flag" manual
    done
  done <commands

  completions() {
    # shellcheck disable=SC2016
    bash -c 'source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _netplay; echo "${COMPREPLY[*]}"' \
      "$prefix/share/bash-completion/completions/netplay" netplay "$@"
  }
  quietly test "$(completions che)" = check
  quietly test "$(completions check --repl)" = --replay
  quietly test "$(completions --allow)" = --allow-game
  quietly test "$(completions --repl)" = ""
  quietly zsh -n "$prefix/share/zsh/vendor-completions/_netplay"
done

# example NAME PREFIX
example() {
  quietly cmake -S "$2/share/doc/netplay/docs/examples/$1" -B "$1" -G Ninja -DCMAKE_PREFIX_PATH="$2"
  quietly grep "^netplay_DIR:PATH=$2/" "$1/CMakeCache.txt"
  quietly cmake --build "$1"
  quietly ctest --test-dir "$1" --output-on-failure --no-tests=error
}
example c-game "$scratch/deb/usr"
example gtest "$scratch/tarball"
example box2d-game "$scratch/tarball"
echo "Both packages work, and the three examples build against them and pass."
