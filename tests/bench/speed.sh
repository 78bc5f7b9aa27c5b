#!/usr/bin/env bash
# Simulated seconds per CPU second, beside ns-3 on the same traffic where libns3-dev is installed.
# Those figures are the best of three, taken in turn with the yardstick's. NETPLAY_TO_TIME names another build.
set -euo pipefail
netplay=$1
folder=$(dirname "$netplay")
netplay=${NETPLAY_TO_TIME:-$netplay}
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
core=$(awk '/^Cpus_allowed_list/ { print $2 + 0 }' /proc/self/status)

# Prints the CPU seconds and the peak memory, in MiB, of a command. One core keeps a match on one thread.
cost() {
  /usr/bin/time -o "$scratch/time" -f '%U %S %M' taskset --cpu-list "$core" "$@" >/dev/null 2>&1
  awk '{ print $1 + $2, $3 / 1024 }' "$scratch/time"
}
least() { sort -g | head -n 1; }

ns3=$folder/ns3_traffic
if [[ ! $ns3 -nt tests/bench/ns3_traffic.cpp ]] &&
  ! c++ -O2 -std=c++17 tests/bench/ns3_traffic.cpp -o "$ns3" -lns3-{point-to-point,internet,network,core} 2>/dev/null; then
  echo "ns-3 is not installed (Debian's libns3-dev), so there are no ratios."
  ns3=
fi

# beside_ns3 LABEL UNIT AMOUNT NS3_PLAYERS NS3_SECONDS NS3_AMOUNT COMMAND...
beside_ns3() {
  rm -f "$scratch/ours" "$scratch/theirs"
  for _ in 1 2 3; do
    cost "${@:7}" | cut -d ' ' -f 1 >>"$scratch/ours"
    if [[ $ns3 ]]; then "$ns3" "$4" "$5" | cut -d ' ' -f 3; else echo 0; fi >>"$scratch/theirs"
  done
  awk -v label="$1" -v unit="$2" -v amount="$3" -v their_amount="$6" -v ours="$(least <"$scratch/ours")" \
    -v theirs="$(least <"$scratch/theirs")" 'BEGIN {
      printf "%-12s netplay %9.0f %s", label, amount / ours, unit
      if (theirs > 0) printf ", ns-3 %.0f: %.1f times", their_amount / theirs, amount / ours / (their_amount / theirs)
      print "" }'
}

echo "ns-3 carries a whole IP stack and no game; netplay carries a game, its netcode and every metric, and no IP stack."
for row in "4 4000 400" "16 800 80" "64 120 20"; do
  read -r players seconds ns3_seconds <<<"$row"
  beside_ns3 "$players players" "x real time" "$((seconds + 2))" "$players" "$ns3_seconds" "$ns3_seconds" \
    "$netplay" --players "$players" --rtt 100ms --loss 5% --duration "$seconds"
done
beside_ns3 "link alone" "packets/s" 20000000 4 400 128000 \
  "$netplay" link --packets 10000000 --packet-rate 60 --packet-size 100 --delay 50ms --loss 5%

echo "Each family, in CPU time, against 4 clients of a host on the same game and link (the median of nine pairs):"
seconds_of() { cost "$netplay" --rtt 100ms --loss 5% --duration 1000 "$@" | cut -d ' ' -f 1; }
for game in arena pitch; do
  for flags in "--set authority=client" "--set prediction.others=repeat" "--set authority=peers --players 2" \
    "--set authority=peers"; do
    # shellcheck disable=SC2086
    for _ in {1..9}; do echo "$(seconds_of --game "$game" $flags) $(seconds_of --game "$game")"; done |
      awk -v label="$game $flags" '{ printf "%-42s %.2f times\n", label, $1 / $2 }' | sort -V | sed -n 5p
  done
done

echo "A crowd in which each client sees about 100 entities, for 10 s:"
for row in "200 1000 316" "1000 10000 1000" "2000 10000 1000"; do
  read -r players entities side <<<"$row"
  read -r seconds mebibytes < <(cost "$netplay" tests/bench/crowd.json --players "$players" \
    --set "entities.drone.count=$entities" --set "game.size=$side")
  awk -v players="$players" -v entities="$entities" -v seconds="$seconds" -v mebibytes="$mebibytes" 'BEGIN {
    printf "%4d players, %5d entities: %.2f x real time, %.2f ms a client-second, %.0f MiB\n",
      players, entities, 10 / seconds, 100 * seconds / players, mebibytes }'
done

# tenfold LABEL SMALL FLAG...: with N in the flags as that number, and as ten times it.
tenfold() {
  local flags=("${@:3}")
  echo "$(cost "$netplay" "${flags[@]/N/$2}") $(cost "$netplay" "${flags[@]/N/$(($2 * 10))}")" | awk -v label="$1" -v small="$2" '{
    printf "%s, from %d: %.2f s to %.2f s, %.1f times; %.0f to %.0f MiB\n", label, small, $1, $3, $3 / $1, $2, $4 }'
}
echo "Ten times as much, with no area of interest:"
# The link loses nothing, or it would lose nearly all of the larger snapshots, and spare the clients their work.
for netcode in authority=host authority=client prediction.others=repeat; do
  tenfold "$netcode: players" 16 --set "$netcode" --players N --duration 30s
  tenfold "$netcode: entities" 1000 tests/bench/crowd.json --set "$netcode" --players 4 --duration 30s --loss 0% \
    --set snapshots.interest_radius=null --set entities.drone.count=N
done
for netcode in authority=host authority=client prediction.others=repeat authority=peers; do
  tenfold "$netcode: minutes" 30 --set "$netcode" --loss 5% --duration Nmin
done

cmake --build "$folder" --target micro_benchmarks >/dev/null
echo "Fika publishes 5.8 ns to insert a snapshot and 4.2 ns to sample, on its own hardware:"
"$folder/tests/micro_benchmarks" 2>/dev/null | awk '/^snapshot/ { print $1, $4, $5 }'
