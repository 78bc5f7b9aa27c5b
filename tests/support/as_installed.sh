# shellcheck shell=bash
# Installs the build of the program in $1 into installed/, puts that and the runtimes on the PATH, and goes to the folder
# that holds it: $2, or else one that is removed at the end. $build and $top are the build and the checkout.
build=$(dirname "$(realpath "$1")")
top=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$top" || exit
source tests/support/quietly.sh
source tests/support/runtimes.sh
cd "${2:-$scratch}" || exit
quietly cmake --install "$build" --prefix installed
PATH=$PWD/installed/bin:$PATH
