#!/usr/bin/env bash
# A minute of each live example, and of a small C game, on the virtual clock: its cost beside the programs' own CPU time,
# its figures beside those of the real clock, and whether it repeats while every core is busy. It takes about 15 minutes.
set -euo pipefail
build=$(dirname "$(realpath "$1")")
PATH=$build:$PATH
top=$PWD
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
source tests/support/live_examples.sh
mkdir ticker-live
echo '{"link": {"rtt": "100ms", "jitter": "5ms", "loss": "5%"}}' >ticker-live/live.json

measure() { (cd "$1-live" && python3 "$top/tests/bench/clock_costs.py" "$1" netplay live live.json --players 4 --json "${@:2}"); }
measure ticker --server "$build/tests/ticker server udp {port}" --client "$build/tests/ticker client udp {port} {player}"
measure csharp "${csharp[@]}"
measure godot "${godot[@]}"
measure colyseus "${colyseus[@]}"
