#!/usr/bin/env bash
# usage: bash chromium.sh HOST PORT PLAYER FAULT
# Opens the game's page in a headless Chromium, which prints the page's console, and so its probes, to standard error.
set -euo pipefail

# With a shared profile, the second Chromium would hand its page to the first one, and exit.
profile=$(mktemp -d)
trap 'rm -rf "$profile"' EXIT
# netplay signals Chromium too. With a handler, bash waits for Chromium to end before it removes the profile.
trap : TERM INT
flags=(--headless --disable-gpu --window-size='200,200' --enable-logging=stderr --user-data-dir="$profile")
# Chromium must contact nothing but 127.0.0.1.
flags+=(--no-first-run --disable-background-networking --disable-component-update --disable-sync --disable-quic
  --no-proxy-server --host-resolver-rules='MAP * ~NOTFOUND, EXCLUDE 127.0.0.1')
# Chromium's sandbox does not work for root, which is the usual user in a CI container.
((EUID != 0)) || flags+=(--no-sandbox)
# Chromium leaves a folder in TMPDIR when it is stopped, so keep that inside the profile.
TMPDIR=$profile chromium "${flags[@]}" "http://$1:$2/?player=$3&fault=$4"
