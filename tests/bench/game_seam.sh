#!/usr/bin/env bash
# What the C seam and the crash guard cost. One game, the arena, is played in each way that a game can be, so the
# differences are the seam's and the guard's alone. The three are timed in turn, and each figure is the median of such
# rounds, since a machine's speed drifts between them.
set -euo pipefail
program=$(realpath "$1")
build=$(dirname "$program")
rounds=${ROUNDS:-21}
[[ -e $build/tests/games/libarena.so && -e $build/tests/seam_calls ]] ||
  cmake --build "$build" --target game_arena seam_calls >/dev/null
library=$build/tests/games/libarena.so

microseconds_of() {
  local began=${EPOCHREALTIME/[.,]/}
  "$program" "$@" --json >/dev/null || return
  echo $((${EPOCHREALTIME/[.,]/} - began))
}
# Of an expression in awk, over the lines of $times.
median_of() { awk "NF { print $1 }" <<<"$times" | sort -g | sed -n "$(((rounds + 1) / 2))p"; }

printf '%-32s %12s %14s %14s %14s\n' command 'built in' 'seam calls' loaded 'loaded+guard'
# A sweep plays nine cells, one at a time so that the columns compare.
for run in "run 4 60s" "run 16 60s" "run 64 30s" "sweep 4 60s" "sweep 16 60s"; do
  read -r command players duration <<<"$run"
  flags=("$command" --players "$players" --duration "$duration" --jobs 1)
  times=
  for ((round = 0; round < rounds; ++round)); do
    times+="$(microseconds_of "${flags[@]}") "
    times+="$(microseconds_of "${flags[@]}" --game "$library" --in-process) "
    times+="$(microseconds_of "${flags[@]}" --game "$library")"$'\n'
  done
  calls=$("$build/tests/seam_calls" "$players" "$duration")
  LC_ALL=C printf '%-32s %9.1f ms %13.1f%% %+13.1f%% %+13.1f%%\n' "$command, $players players, $duration" \
    "$(median_of "\$1 / 1000")" "$(median_of "100 * $calls")" "$(median_of "100 * (\$2 / \$1 - 1)")" \
    "$(median_of "100 * (\$3 / \$1 - 1)")"
done
echo "seam calls: the share of one run that its calls through the table take, when they only copy the state."
echo "loaded, loaded+guard: the time over that of the built-in game, with --in-process and without."
echo "The guard starts one process for the command, and a worker for each job of a sweep."
