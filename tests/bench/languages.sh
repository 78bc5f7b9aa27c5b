#!/usr/bin/env bash
# The hovercraft in C, C# and TypeScript, start-up included. Each time is the median of several, taken in turn.
set -euo pipefail
PATH=$(dirname "$(realpath "$1")"):$PATH
rounds=${ROUNDS:-15}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
source tests/support/quietly.sh
source tests/support/runtimes.sh
cd "$scratch"
for language in c csharp typescript; do quietly build_starter "$language" "$language"; done
games=(c/libhovercraft.so csharp/bin/Hovercraft.dll typescript/dist/hovercraft.js)

printf '%-30s %10s %17s %17s\n' command C 'C#' TypeScript
for command in "run --duration 1s" "run --duration 10min" "sweep --repeat 2"; do
  read -ra flags <<<"$command"
  rm -f ./*.micros
  for ((round = 0; round < rounds; ++round)); do
    for index in "${!games[@]}"; do
      began=${EPOCHREALTIME/[.,]/}
      quietly netplay "${flags[@]}" --players 4 --game "${games[index]}"
      echo $((${EPOCHREALTIME/[.,]/} - began)) >>"$index.micros"
    done
  done
  for index in "${!games[@]}"; do sort -n "$index.micros" | sed -n "$((rounds / 2 + 1))p"; done | xargs |
    awk -v command="$command" '{ printf "%-30s %7.0f ms %7.0f ms %5.2fx %7.0f ms %5.2fx\n", command, $1 / 1000,
      $2 / 1000, $2 / $1, $3 / 1000, $3 / $1 }'
done
