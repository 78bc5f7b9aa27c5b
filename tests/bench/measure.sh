#!/usr/bin/env bash
# How fast netplay measure reads probes, beside Python's json reading the same lines, and its memory at ten times the length.
set -euo pipefail
PATH=$(dirname "$(realpath "$1")"):$PATH
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

# Prints the least seconds of three runs, and the memory in KiB.
timed() { for _ in 1 2 3; do /usr/bin/time -f '%e %M' "$@" 2>&1 >/dev/null | tail -n 1; done | sort -n | head -n 1; }

printf '%-24s %9s %12s %9s %22s\n' log lines lines/s memory "against Python's json"
for minutes in 2 20; do
  netplay --duration "${minutes}min" --loss 5% --out shown.log >/dev/null
  sed 's/, "shown": [^}]*//' shown.log >fitted.log
  for log in shown fitted; do
    python=$(timed python3 -c 'import json, sys
for line in open(sys.argv[1]): json.loads(line[9:])' "$log.log")
    echo "$(wc -l <"$log.log") $(timed netplay measure "$log.log") $python" | awk -v log_name="$minutes min, lag $log" \
      '{ printf "%-24s %9d %12.0f %5.1f MiB %21.2fx\n", log_name, $1, $1 / $2, $3 / 1024, $4 / $2 }'
  done
done
