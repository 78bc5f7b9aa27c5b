#!/usr/bin/env bash
# Tests that V8's garbage collector neither races nor takes time on the virtual clock.
set -euo pipefail
# shellcheck source=tests/support/as_installed.sh
source "$(dirname "${BASH_SOURCE[0]}")/../support/as_installed.sh"

# printed_on_virtual_clock COMMAND: runs a shell command as a client's first step, and prints its output.
printed_on_virtual_clock() {
  echo "$1 >printed; exec '$build/tests/ticker' client udp \$1 0 poll" >client.sh
  quietly netplay live --clock virtual --players 1 --duration 1s --server "'$build/tests/ticker' server udp {port}" \
    --client 'sh client.sh {port}'
  cat printed
}
# A race in V8 shows only now and then, so this tests that Node has the flags that prevent it. The tag is their hash.
tag='v8.cachedDataVersionTag()'
quietly diff <(printed_on_virtual_clock "node -p '$tag'") \
  <(node --single-threaded --no-incremental-marking --no-memory-reducer -p "$tag")
# A start-up snapshot that was built without those flags still loads.
echo 'require("v8").startupSnapshot.setDeserializeMainFunction(() => console.log("loaded"))' >snapshot.js
quietly node --snapshot-blob snapshot.blob --build-snapshot snapshot.js
quietly diff <(printed_on_virtual_clock "node --snapshot-blob snapshot.blob") <(echo loaded)
# Node 22 reads the clock for each object that it marks. That is work, which takes no time, while a spin loop still ends.
node22=$top/build-node-22/bin/node
[[ -e $node22 ]] || quietly micromamba create --yes --prefix "$top/build-node-22" --channel conda-forge nodejs=22
cat >collect.js <<END
globalThis.kept = Array.from({ length: 1e6 }, (_, index) => ({ index }));
const start = performance.now();
gc();
console.log(performance.now() - start);
while (performance.now() < start + 5);
END
quietly diff <(printed_on_virtual_clock "'$node22' --expose-gc collect.js") <(echo 0)
echo "Node keeps to the virtual clock."
