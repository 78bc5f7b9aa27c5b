#!/usr/bin/env bash
# Each live example beside the scenario that describes it, on three links.
#
# Where a client's tick falls within the server's is luck, and moves its input delay by up to a tick, so each figure
# pools many clients.
set -euo pipefail
PATH=$(dirname "$(realpath "$1")"):$PATH
runs=${RUNS:-20}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
source tests/support/live_examples.sh

# compare EXAMPLE FLAGS...
compare() {
  local link common=(--players 4 --duration 8s --set 'expect=[]' --json)
  cd "$scratch/$1-live"
  for link in broadband wifi 4g; do
    netplay live live.json --clock virtual "${@:2}" --link "$link" --repeat "$runs" "${common[@]}" >real.json 2>real.err
    netplay model.json --link "$link" --repeat 100 "${common[@]}" >simulated.json
    python3 - "$1" "$link" <<'PYTHON'
import json, sys
real, simulated = (json.load(open(name + ".json")) for name in ("real", "simulated"))
cells = sys.argv[1:]
for name in ("input_delay", "view_lag", "down_bandwidth", "up_bandwidth"):
    live, model = (result["metrics"][name]["mean"] for result in (real, simulated))
    cells.append(f"{live:.3g}, {model:.3g} ({100 * (model / live - 1):+.0f}%)")
print("|", " | ".join(cells), "|", *(finding["kind"] for finding in real["findings"]))
PYTHON
  done
}

echo "Each cell is live, then simulated."
echo "| example | link | input_delay, ms | view_lag, ms | down, kbit/s | up, kbit/s |"
compare colyseus "${colyseus[@]}"
compare godot "${godot[@]}"
