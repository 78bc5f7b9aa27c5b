# shellcheck shell=bash
# Puts `wine` on the PATH, with a prefix and a server that end with this script. Source it
# from the top of the checkout, with a $scratch folder, which goes then too.
source cmake/build.sh
install_packages tests/checks/windows.txt

export WINEPREFIX=${scratch:?}/wine WINEDEBUG=-all,err+virtual LC_ALL=C.UTF-8
unset DISPLAY WAYLAND_DISPLAY
mkdir -p "$WINEPREFIX" "$scratch/bin"
printf '#!/bin/sh\nexec /usr/lib/wine/wine64 "$@"\n' >"$scratch/bin/wine"
chmod +x "$scratch/bin/wine"
PATH=$scratch/bin:$PATH
# It is this prefix's server alone that ends.
trap '/usr/lib/wine/wineserver64 --kill || true; rm -rf "$scratch"' EXIT
/usr/lib/wine/wineserver64 --persistent
# Without these two, a new prefix does not ask to fetch Mono and Gecko.
WINEDLLOVERRIDES='mscoree,mshtml=' wine winecfg -v win10 >/dev/null 2>&1
