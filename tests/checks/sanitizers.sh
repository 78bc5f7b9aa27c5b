#!/usr/bin/env bash
# The tests under ASan and UBSan, a short fuzz of each parser, and sweeps and large matches under TSan.
set -euo pipefail
source tests/support/sanitized.sh

build_with_asan all
# Scripts test the manual, the build and the packages, which a sanitizer adds nothing to.
# A test of a rate needs all of its random scenarios. UBSan reports a false bad vptr when it has no file descriptor left.
left_out='^Allocations|AtAnyLimitOnOpenFiles'
# These repeat code that other tests reach, only to get good statistics.
left_out+='|NoFindingOnRandomLinks|About95TimesIn100|StallAsGgpoDoes|LessTheDelayAndTheRunOfLosses'
# These play the same code for many seeds, or on faulty games that shorter tests load too.
left_out+='|FailsTheGateInTheManual|ThatBothSidesChangeIsNoFault|WhatTheHostDoesNowAndThen|NoRandomlyBrokenGame'
NETPLAY_RANDOM_SCENARIOS=60 ctest --test-dir build-asan --output-on-failure --no-tests=error --parallel "$(cores)" \
  --label-exclude script --exclude-regex "$left_out" | grep -vE '^ +Start +[0-9]+:| Passed +[0-9.]+ sec$'
tests/fuzz/run 5

build_sanitized build-tsan netplay "-O0 -fsanitize=thread" -DBUILD_TESTING=OFF
export TSAN_OPTIONS=halt_on_error=1
build-tsan/netplay sweep starter --tick-rate 30,60 --send-rate 10,20 --across link.loss=0%,5% --repeat 3 \
  --duration 3s --set 'expect=[]' --jobs 4 --timing >/dev/null
build-tsan/netplay starter battle --repeat 4 --duration 2s --set 'expect=[]' --jobs 4 >/dev/null
build-tsan/netplay breakpoint --range link.loss=0%..50% --duration 2s --expect 'snapshots_lost < 20%' --jobs 4 >/dev/null
for authority in host client; do
  build-tsan/netplay battle --players 72 --duration 1s --loss 5% --set 'expect=[]' --set trials=0 --set warmup=500ms \
    --set "authority=$authority" --jobs 3 --json >/dev/null
done
echo "The sanitizers found nothing."
