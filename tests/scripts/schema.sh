#!/usr/bin/env bash
# The published JSON Schema is the program's own, and another validator finds that the shipped files follow it.
set -euo pipefail
program=$(realpath "$1")
cd "$(dirname "${BASH_SOURCE[0]}")/../.."
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

if ! "$program" schema | diff -u scenarios/scenario.schema.json -; then
  echo "The schema is out of date. Run: netplay schema > scenarios/scenario.schema.json" >&2
  exit 1
fi

# A rule may fail in so short a run; only the resolved scenario matters here.
resolve() { "$program" "${@:2}" --duration 100ms --set warmup=0 --json >"$scratch/$1.json" || (($? == 1)); }
resolve defaults
for path in scenarios/examples/*.json; do resolve "example-$(basename "$path" .json)" "$path"; done
for path in scenarios/presets/*.json; do
  preset=$(basename "$path" .json)
  resolve "preset-$preset" --preset "$preset"
done

# Debian's package is for Debian's Python, which may not be the first on the PATH.
python=/usr/bin/python3
"$python" -c 'import jsonschema' 2>/dev/null || python=python3
"$python" - "$scratch" <<'PYTHON'
import json
import sys
from pathlib import Path

import jsonschema


def load(path):
    return json.loads(path.read_text(encoding="utf-8"))


def documents(folder):
    paths = sorted(Path(folder).glob("*.json"))
    if not paths:
        sys.exit(f"{folder} holds no JSON file")
    return [(path, load(path)) for path in paths]


schema = load(Path("scenarios/scenario.schema.json"))
validator_class = jsonschema.validators.validator_for(schema)
validator_class.check_schema(schema)
validator = validator_class(schema)

valid = documents("scenarios/examples") + documents("scenarios/presets")
valid += [(path, {"link": profile["link"]}) for path, profile in documents("scenarios/profiles")]
valid += [(f"resolved {path.stem}", result["scenario"]) for path, result in documents(sys.argv[1])]
valid += [("short forms", scenario) for scenario in (
    {"transport": "enet", "bots": "idle", "link": "4g", "game": "arena", "prediction": False},
    {"bots": {"behavior": "idle"}, "events": {"at": 1, "type": "outage"}, "entities": {"kind": "a", "motion": "orbit"}},
    {"bots": ["idle", {"count": 2}]},
)]
invalid = [
    {"transport": "pigeon"},
    {"bots": {"cuont": 2}},
    {"events": "outage"},
    {"playres": 4},
    {"inputs": {"redundency": 2}},
    {"link": {"up": {"los": "5%"}}},
    {"entities": [{"kind": "drone", "cuont": 2}]},
    {"inputs": {"on_starved": "panic"}},
    {"players": 0},
]

faults = [
    f"{name}: at {list(error.absolute_path)}: {error.message}"
    for name, scenario in valid
    for error in validator.iter_errors(scenario)
]
faults += [f"the schema accepts {json.dumps(scenario)}" for scenario in invalid if validator.is_valid(scenario)]
if faults:
    sys.exit("\n".join(faults))
print(f"The schema accepts {len(valid)} scenarios and refuses {len(invalid)} wrong ones.")
PYTHON
