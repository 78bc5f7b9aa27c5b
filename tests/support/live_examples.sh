# shellcheck shell=bash disable=SC2034,SC2154
# Builds the live examples in $scratch/NAME-live, and goes to $scratch. Each array has the flags that start one of them.
source tests/support/quietly.sh
source tests/support/runtimes.sh
command -v godot3-server >/dev/null || install_packages tests/checks/live.txt
cp -r docs/examples/*-live "$scratch"
cd "$scratch" || exit
(cd colyseus-live && quietly netplay init --probe typescript && quietly npm ci && quietly npm run build)
(cd csharp-live && quietly netplay init --probe csharp && quietly dotnet build -c Release -o out)
quietly netplay init --probe gdscript godot-live

colyseus=(--protocol tcp --server 'node dist/server.js {port} {send_rate}'
  --client 'node dist/bot.js {host} {port} {player} {game.fault}')
csharp=(--server 'dotnet out/Arena.dll server {port} {send_rate}'
  --client 'dotnet out/Arena.dll client {host} {port} {player} {game.fault}')
godot=(--server 'godot3-server --role=server --port={port} --send-rate={send_rate}'
  --client 'godot3-server --role=client --host={host} --port={port} --player={player} --fault={game.fault}')
