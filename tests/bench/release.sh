#!/usr/bin/env bash
# Wall time on all cores, beside release 0.1.0. The two programs take turns, and each figure is the best of its runs.
set -euo pipefail
release_commit=f245c07a36a1305a289128433cb468b759343765
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
mkdir "$scratch/release" "$scratch/now"
git archive "$release_commit" | tar -x -C "$scratch/release"
git ls-files -z | tar -c --null -T - | tar -x -C "$scratch/now"

# compare LABEL RUNS PATH ARGUMENT...: runs the file at that path in each of the two trees.
compare() {
  local run tree start status
  for ((run = 0; run < $2; ++run)); do
    for tree in release now; do
      start=${EPOCHREALTIME/[.,]/} status=0
      /usr/bin/time -q -o "$scratch/memory" -f %M "$scratch/$tree/$3" "${@:4}" >"$scratch/$tree.txt" 2>"$scratch/errors" || status=$?
      # A rule that fails gives 1.
      ((status <= 1)) || { cat "$scratch/errors" >&2 && exit "$status"; }
      echo "$tree $((${EPOCHREALTIME/[.,]/} - start)) $(<"$scratch/memory")"
    done
  done | awk -v label="$1" '
    !($1 in best) || $2 < best[$1] { best[$1] = $2; kibibytes[$1] = $3 }
    END { printf "%-26s %8.3f s, now %8.3f s: %.2f times as fast; %.0f MiB, now %.0f MiB\n", label, best["release"] / 1e6,
      best["now"] / 1e6, best["release"] / best["now"], kibibytes["release"] / 1024, kibibytes["now"] / 1024 }'
}

compare "the first build" 1 run --version
compare "a sweep" 3 build/netplay sweep tests/bench/royale.json --tick-rate 30,60 --send-rate 10,20,30 \
  --across link.profile=wifi-bursty,4g-bursty --repeat auto
head -q -n 1 "$scratch"/{release,now}.txt
compare "a breaking point" 3 build/netplay breakpoint tests/bench/royale.json --range link.loss=0%..50%
compare "100 players for 100 s" 5 build/netplay tests/bench/royale.json --duration 100s
compare "2,000 players for 10 s" 3 build/netplay tests/bench/crowd.json --players 2000
compare "4 players for 60 s" 100 build/netplay --players 4
