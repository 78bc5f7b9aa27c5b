# shellcheck shell=bash
# Shared by the scripts that install packages and build. Source it from the top of the checkout.

# Prints the packages in the named lists, one a line.
packages_in() {
  sed -e 's/#.*//' "$@" | tr -s ' \n' '\n' | sed -e '/^$/d' | sort -u
}

# Installs the packages of the named lists that are missing, saying so first. Without apt it only names them.
install_packages() {
  local wanted missing=() package as_root=()
  mapfile -t wanted < <(packages_in "$@")
  if ! command -v apt-get >/dev/null || ! command -v dpkg-query >/dev/null; then
    [[ -e build/netplay ]] || echo "This needs what Debian calls: ${wanted[*]}. Install any that are missing." >&2
    return
  fi
  for package in "${wanted[@]}"; do
    # shellcheck disable=SC2016
    dpkg-query -W -f '${Status}\n' "$package" 2>/dev/null | grep -q 'ok installed' || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  echo "Installing with apt-get: ${missing[*]}" >&2
  local log
  ((EUID == 0)) || as_root=(sudo)
  if ! log=$({ "${as_root[@]}" apt-get update -qq &&
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"; } 2>&1 </dev/null); then
    echo "$log" >&2
    echo "Could not install them. As root, run: apt-get install ${missing[*]}" >&2
    exit 3
  fi
}

cores() { getconf _NPROCESSORS_ONLN; }

# Reads a build's output, and says how far it has come: on one line of a terminal, and elsewhere at each quarter.
show_progress() {
  local line percent shown=0
  while IFS= read -r line; do
    [[ $line =~ ^\[\ *([0-9]+)(/([0-9]+)|%)\]\ (Building|Linking) ]] || continue
    percent=$((100 * BASH_REMATCH[1] / ${BASH_REMATCH[3]:-100}))
    if [[ -t 2 ]]; then
      printf '\rbuilding %d%%' "$percent" >&2
    elif ((percent / 25 > shown / 25)); then
      echo "building $percent%" >&2
    fi
    shown=$percent
  done
  if [[ -t 2 ]]; then printf '\r\033[K' >&2; fi
}

# build FOLDER TARGET [CMAKE_OPTION...]: configures and builds, and shows only its progress unless that fails.
build() {
  local - folder=$1 target=$2 generator=()
  set -o pipefail
  shift 2
  mkdir -p "$folder"
  if [[ ! -e $folder/CMakeCache.txt ]]; then
    echo "Building in $folder/, which takes a minute or two the first time." >&2
    if command -v ninja >/dev/null; then generator=(-G Ninja); fi
  fi
  if ! { cmake -S . -B "$folder" "${generator[@]}" "$@" &&
    cmake --build "$folder" --target "$target" --parallel "$(cores)"; } 2>&1 | tee "$folder/build.log" | show_progress; then
    cat "$folder/build.log" >&2
    exit 3
  fi
}

# build_program FOLDER [CMAKE_OPTION...]: the program alone, which needs none of the tests' packages.
build_program() {
  if grep -qsx 'BUILD_TESTING:BOOL=ON' "$1/CMakeCache.txt" && [[ -e $1/netplay.node ]]; then
    build "$1" netplay "${@:2}"
  else
    build "$1" netplay -DBUILD_TESTING=OFF "${@:2}"
  fi
}
