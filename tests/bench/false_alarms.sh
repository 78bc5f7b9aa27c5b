#!/usr/bin/env bash
# How often does compare fail an unchanged setup that has other seeds, and how often does it catch a real change?
# $2 is the number of results for each setup; every ordered pair of them is compared. Exits 1 at 1 in 100 or more.
set -euo pipefail
program=$(realpath "$1")
results=${2:-20}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

# Prints 1 for a regression and 0 for none.
regressed() {
  local status=0
  "$program" compare "$1" "$2" >/dev/null || status=$?
  ((status <= 1)) && echo "$status"
}

echo '{"players": 4, "bots": [{"link": "wifi"}, {"link": "4g"}, {"link": "broadband"}, {"link": "lan"}]}' >groups.json
all_alarms=0 all_pairs=0
printf '%-28s %6s %16s %26s\n' setup repeat 'false alarms' 'send rate 20 to 24 caught'
for setup in '--loss 5%' '--link 4g --burst 200ms' '--link lan --players 2' starter groups.json; do
  read -ra flags <<<"$setup --duration 20s --set expect=[]"
  for repeat in 1 3 5 10; do
    alarms=0 caught=0 pairs=$((results * (results - 1)))
    for ((old = 1; old <= results; ++old)); do
      "$program" "${flags[@]}" --repeat "$repeat" --seed $((old * 100)) --out "$old.json" >/dev/null
    done
    "$program" "${flags[@]}" --repeat "$repeat" --send-rate 24 --out changed.json >/dev/null
    for ((old = 1; old <= results; ++old)); do
      found=$(regressed "$old.json" changed.json)
      caught=$((caught + found))
      for ((new = 1; new <= results; ++new)); do
        ((old != new)) || continue
        found=$(regressed "$old.json" "$new.json")
        alarms=$((alarms + found))
      done
    done
    printf '%-28s %6d %16s %26s\n' "$setup" "$repeat" "$alarms of $pairs" "$caught of $results"
    all_alarms=$((all_alarms + alarms)) all_pairs=$((all_pairs + pairs))
  done
done
awk -v alarms="$all_alarms" -v pairs="$all_pairs" \
  'BEGIN { printf "false alarms: %d of %d, or %.2f in 100\n", alarms, pairs, 100 * alarms / pairs; exit 100 * alarms >= pairs }'
