# shellcheck shell=bash
# Puts .NET and Node on the PATH, installing what is missing. Source it from the top of the checkout.
source cmake/build.sh

command -v npm >/dev/null || install_packages <(echo nodejs npm)
if ! dotnet --list-sdks 2>/dev/null | grep -q '^8\.'; then
  if [[ ! -e build-dotnet/lib/dotnet/dotnet ]]; then
    echo "Installing .NET 8 from conda-forge in build-dotnet/." >&2
    micromamba create --yes --quiet --prefix "$PWD/build-dotnet" --channel conda-forge dotnet-sdk=8 >&2
  fi
  PATH=$PWD/build-dotnet/lib/dotnet:$PATH
fi
DOTNET_ROOT=$(dirname "$(realpath "$(command -v dotnet)")")
export DOTNET_ROOT DOTNET_NOLOGO=1 DOTNET_CLI_TELEMETRY_OPTOUT=1 DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1
# No server of a build is left running.
export MSBUILDDISABLENODEREUSE=1 UseSharedCompilation=false
export npm_config_audit=false npm_config_fund=false npm_config_update_notifier=false
export npm_config_omit_lockfile_registry_resolved=true

# build_starter LANGUAGE FOLDER: does as `netplay init` says, up to the command that plays.
build_starter() {
  local steps
  steps=$(netplay init --game "$1" "$2" | sed -n '/^  netplay /d; s/^  //p')
  [[ -n $steps ]] && bash -ec "$steps"
}
