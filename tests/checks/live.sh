#!/usr/bin/env bash
# Plays the live examples from their READMEs, as installed and against their baselines, and reads what each language's probe prints.
set -euo pipefail
# shellcheck source=tests/support/as_installed.sh
source "$(dirname "${BASH_SOURCE[0]}")/../support/as_installed.sh"

bash "$top/tests/scripts/manual.sh" installed/bin/netplay "$PWD"/installed/share/doc/netplay/docs/examples/*-live/README.md

# Each language's probes print the same few figures, in a locale with decimal commas if they can.
mkdir probes
cd probes
for language in c csharp gdscript typescript; do quietly netplay init --probe "$language"; done
cp "$top"/tests/probes/* .
quietly cc -std=c11 -Wall -Wextra -Wpedantic -Wconversion -Werror -I. probes.c -o probes
quietly c++ -std=c++17 -Wall -Wextra -Wpedantic -Wconversion -Werror -I. -x c++ probes.c -o probes++
quietly dotnet build -warnaserror -o built Probes.csproj
quietly tsc --strict --lib es2020 --outDir built probes.ts
touch project.godot
for program in ./probes ./probes++ "dotnet built/Probes.dll" "node built/probes.js" "godot3-server -s probes.gd"; do
  $program <<<'@netplay {"type": "input", "input": {"move_x": -0.25, "jump": 1}}' >probes.log
  quietly netplay measure probes.log --expect 'prediction_error.min >= 25cm' --expect 'prediction_error.max <= 25cm' \
    --expect 'correction_size.min >= 5m' --expect 'correction_size.max <= 5m' --expect 'view_lag.max > 499ms' \
    --expect 'entities.drone.remote_error.min > 1.49m' --expect 'entities.drone.remote_error.max < 1.51m' \
    --expect 'rollback_depth.min >= 4' --expect 'rollback_depth.max <= 4' \
    --expect 'fields.velocity.mispredicted >= 100%' --expect 'fields.stamina.mispredicted <= 0%' \
    --expect 'messages.voice.bytes >= 80B' --expect 'game.frame_time.min >= 16.5ms'
done
echo "The live examples pass, and catch their faults."
