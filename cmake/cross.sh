# shellcheck shell=bash
# Builds on Debian for another system. Source it from the top of the checkout.
source cmake/build.sh

# Unpacks Debian's sources of libuv and fmt in build-sources/, and leaves apt's own settings alone.
fetch_sources() {
  [[ ! -e build-sources/fetched ]] || return 0
  mkdir -p build-sources/lists/partial
  (
    cd build-sources || exit
    # shellcheck disable=SC2016
    apt-get indextargets --format 'deb-src $(REPO_URI) $(RELEASE) main' 'Label: Debian' | sort -u >sources.list
    own=(-o Dir::Etc::SourceList="$PWD/sources.list" -o Dir::Etc::SourceParts=- -o Dir::State::Lists="$PWD/lists"
      -o Dir::Cache="$PWD")
    { apt-get "${own[@]}" update && apt-get "${own[@]}" source libuv1 fmtlib && touch fetched; } >log 2>&1 ||
      { cat log >&2 && exit 3; }
  )
}

# cross_library SYSTEM SOURCE TARGET [CMAKE_OPTION...]: puts a static library among those of that system's build.
cross_library() {
  local libraries=$PWD/build-$1/libraries
  local folder=$libraries/builds/$3
  build "$folder" "$3" -S "$2" --toolchain "$PWD/cmake/toolchains/$1.cmake" -DCMAKE_BUILD_TYPE=Release \
    -DCMAKE_POSITION_INDEPENDENT_CODE=ON -DCMAKE_INSTALL_PREFIX="$libraries" "${@:4}" 2> >(sed '/^[Bb]uilding /d' >&2)
  [[ $3 == uv_a ]] || cmake --install "$folder" >/dev/null
}

# Gives a cross build a folder of libraries of its own, which keeps this machine's other headers out of it.
cross_libraries() {
  local libraries=build-$1/libraries package
  [[ ! -e $libraries/licences ]] || return 0
  fetch_sources
  mkdir -p "$libraries"/{include,lib,share/cmake}
  cp -r /usr/include/{CLI,nlohmann,utf8cpp,fast_float} build-sources/libuv1-*/include/* "$libraries/include"
  cp -r /usr/share/cmake/{CLI11,nlohmann_json} "$libraries/share/cmake"
  cross_library "$1" build-sources/fmtlib-*/ fmt -DFMT_TEST=OFF -DFMT_DOC=OFF
  cross_library "$1" build-sources/libuv1-*/ uv_a -DBUILD_TESTING=OFF
  cp "$libraries/builds/uv_a/libuv_a.a" "$libraries/lib/libuv.a"
  mkdir "$libraries/licences"
  local linked=(libuv1-dev libfmt-dev libcli11-dev nlohmann-json3-dev libutfcpp-dev libfast-float-dev)
  [[ $1 != windows ]] || linked+=(mingw-w64-common)
  for package in "${linked[@]}"; do cp "/usr/share/doc/$package/copyright" "$libraries/licences/${package%-*}.txt"; done
}

# prepare_cross_build windows|arm64|macos: installs what is missing, and sets the options for a build in build-SYSTEM/.
prepare_cross_build() {
  install_packages cmake/packages.txt "cmake/toolchains/$1.txt"
  cross_libraries "$1"
  # shellcheck disable=SC2034
  cross_options=(--toolchain "$PWD/cmake/toolchains/$1.cmake" -DCMAKE_FIND_ROOT_PATH="$PWD/build-$1/libraries"
    -DCMAKE_PREFIX_PATH=/ -DCMAKE_FIND_ROOT_PATH_MODE_{INCLUDE,LIBRARY,PACKAGE}"=ONLY")
}
