#!/usr/bin/env bash
# What the C seam and the crash guard cost. One game, the arena, is played in each way that a game can be, so the
# differences are the seam's and the guard's alone. Each time is the least of several, taken in turn.
set -euo pipefail
program=$(realpath "$1")
build=$(dirname "$program")
rounds=${ROUNDS:-9}
[[ -e $build/tests/games/libarena.so && -e $build/tests/seam_calls ]] ||
  cmake --build "$build" --target game_arena seam_calls >/dev/null
library=$build/tests/games/libarena.so

# keep_least NAME FLAG...: lowers least[NAME] to the microseconds that this run takes.
keep_least() {
  local name=$1 began=${EPOCHREALTIME/[.,]/} took
  "$program" "${@:2}" --json >/dev/null
  took=$((${EPOCHREALTIME/[.,]/} - began))
  ((${least[$name]:-took} < took)) || least[$name]=$took
}

printf '%-32s %12s %14s %14s %14s\n' command 'built in' 'seam calls' loaded 'loaded+guard'
# A sweep plays nine cells, one at a time so that the columns compare.
for run in "run 4 60s" "run 16 60s" "run 64 30s" "sweep 4 60s" "sweep 16 60s"; do
  read -r command players duration <<<"$run"
  flags=("$command" --players "$players" --duration "$duration" --jobs 1)
  declare -A least=()
  for ((round = 0; round < rounds; ++round)); do
    keep_least built_in "${flags[@]}"
    keep_least loaded "${flags[@]}" --game "$library" --in-process
    keep_least guarded "${flags[@]}" --game "$library"
  done
  calls=$("$build/tests/seam_calls" "$players" "$duration")
  awk -v run="$command, $players players, $duration" -v base="${least[built_in]}" -v calls="$calls" \
    -v loaded="${least[loaded]}" -v guarded="${least[guarded]}" 'BEGIN {
      printf "%-32s %9.1f ms %13.1f%% %+13.1f%% %+13.1f%%\n", run, base / 1000, 100 * calls,
        100 * (loaded / base - 1), 100 * (guarded / base - 1) }'
done
echo "seam calls: the share of one run that its calls through the table take, when they only copy the state."
echo "loaded, loaded+guard: the time over that of the built-in game, with --in-process and without."
echo "The guard starts one process for the command, and a worker for each job of a sweep."
