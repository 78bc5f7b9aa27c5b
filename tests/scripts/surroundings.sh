#!/usr/bin/env bash
# A cap on memory, a full disk and a closed pipe.
set -euo pipefail
netplay=$1
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
cd "$scratch"

# exits CODE WORD LIMIT ARGUMENT...: under the ulimit, netplay exits with the code and prints the word.
exits() {
  local code=0 said
  # shellcheck disable=SC2086
  said=$(ulimit $3 && "$netplay" "${@:4}" 2>&1) || code=$?
  [[ $code == "$1" && $said == *"$2"* ]] && return
  echo "netplay ${*:4}: exit $code, not $1, or no '$2' in: ${said: -400}" >&2
  exit 1
}
capped="-v 400000"

exits 2 memory "$capped" --players 1000 --set entities.0.kind=drone --set entities.0.count=5000
exits 2 "4 MiB" "$capped" /dev/zero
head -c 4000000 /dev/zero | tr '\0' '[' >deep.json
exits 2 nested "$capped" deep.json

# Unbounded, each of these would hold gigabytes.
heavy=(--players 1 --duration 90min --set entities.0.kind=cargo --set entities.0.count=10 --set snapshots.delta=false
  --set 'entities.0.fields=[{"name": "load", "type": "bytes", "size": 1000}]')
exits 0 queue "-v 700000" "${heavy[@]}" --set 'events=[{"at": 1, "type": "stall", "for": "7d"}]'
exits 0 outage "$capped" "${heavy[@]}" --transport websocket --set 'events=[{"at": 1, "type": "outage"}]'
exits 0 outage "$capped" --players 2 --duration 4min --tick-rate 10 --set 'events=[{"at": 1, "type": "outage"}]' \
  --set 'messages=[{"name": "save", "size": 500, "rate": 1000, "delivery": "reliable_ordered"}]'

# A limit on the size of files fails a write as a full disk does.
echo earlier >kept.json
echo earlier >kept.txt
exits 3 kept.json "-f 8" --duration 5s --out kept.txt --out kept.json
[[ $(cat kept.json kept.txt) == $'earlier\nearlier' && $(echo kept*) == "kept.json kept.txt" ]]

code=0
"$netplay" --duration 1s >/dev/full 2>said.txt || code=$?
[[ $code == 3 ]]
grep -q "standard output" said.txt

# The result is larger than a pipe holds, so the write meets the closed end.
code=0
"$netplay" --players 64 --duration 1s --json --out whole.json 2>said.txt | true || code=$?
[[ $code == 0 && ! -s said.txt ]]
"$netplay" check whole.json >/dev/null
"$netplay" --players 64 --duration 1s --json --expect 'rtt.mean < 1ms' 2>said.txt | true || code=$?
[[ $code == 1 && ! -s said.txt ]]
