#!/usr/bin/env bash
# Builds the arm64 packages, and holds the unpacked tarball to the pins under qemu. It also tries the virtual clock.
set -euo pipefail
source cmake/cross.sh
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

prepare_cross_build arm64
build build-arm64 all "${cross_options[@]}" -DBUILD_TESTING=ON -DNETPLAY_WARNINGS_AS_ERRORS=ON
packages=$(cmake/package arm64)
[[ $(dpkg-deb --field "$(grep '\.deb$' <<<"$packages")" Architecture) == arm64 ]]
# With a schema there, `init` would name its path.
tar -xzf "$(grep '\.tar\.gz$' <<<"$packages")" -C "$scratch" --strip-components 1 --exclude share

aarch64-linux-gnu-gcc -shared -fPIC -Wall -Wextra -Werror tests/platforms/through_qemu.c -o "$scratch/through_qemu.so"
cat >"$scratch/netplay" <<END
#!/bin/sh
export QEMU_LD_PREFIX=/usr/aarch64-linux-gnu QEMU_SET_ENV=LD_PRELOAD=$scratch/through_qemu.so
exec qemu-aarch64 $scratch/bin/netplay "\$@"
END
chmod +x "$scratch/netplay"
tests/pins/run "$scratch/netplay" --games build-arm64/tests/games

ticker=$PWD/build-arm64/tests/ticker
for way in nanosleep epoll condition futex timerfd timer_signal; do
  "$scratch/netplay" live --clock virtual --players 2 --duration 3s --link perfect --rtt 80ms \
    --server "$ticker server udp {port}" --client "$ticker client udp {port} {player} $way" \
    --expect 'up_silence.max < 20.01ms' --expect 'up_packet_rate.mean <= 50' --expect 'input_delay.max < 40.01ms' | sed -n 1p
done
