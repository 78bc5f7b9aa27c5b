#!/usr/bin/env bash
# Holds the source to the table of folders in docs/architecture.md: each includes only those above it, only netem/os
# includes the system's own headers, and the folders of tests mirror them.
set -euo pipefail

# shellcheck disable=SC2016
faults_in() {
  (cd "$1" && find netem bots harness cli -name '*.cpp' -o -name '*.h' | sort | xargs awk '
    function folder(path) { sub("/[^/]*$", "", path); return path }
    FILENAME ~ /md$/ { if ($0 ~ /^\| `[a-z\/]+\/` \|/) { gsub(/`/, "", $2); rank[folder($2)] = FNR }; next }
    FNR == 1 && !((own = folder(FILENAME)) in rank) { print FILENAME ": its folder is not in the table" }
    /^#include "/ && $2 !~ /^"netplay\// && own in rank && rank[folder(substr($2, 2))] > rank[own] {
      print FILENAME ": includes " $2 ", of a later folder"
    }
    /^#include <(sys\/|linux\/|unistd|fcntl|dlfcn|windows)|__linux__|__APPLE__|_WIN32/ && own !~ /^netem\/os/ {
      print FILENAME ": only netem/os may know the system: " $0
    }' docs/architecture.md
    for tests in tests/{netem,harness,cli}/*/; do [[ -d ${tests#tests/} ]] || echo "$tests mirrors no folder"; done)
}

faults=$(faults_in .)
[[ -z $faults ]] || { echo "$faults"; exit 1; }

# The check itself must see each kind of fault.
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
cp -r netem bots harness cli docs tests "$scratch"
printf '#include "harness/sweep/grid.h"\n#include <unistd.h>\n' >>"$scratch/harness/play/play.h"
mkdir "$scratch/cli/new" "$scratch/tests/cli/other"
echo >"$scratch/cli/new/new.h"
[[ $(faults_in "$scratch" | wc -l) == 4 ]]
