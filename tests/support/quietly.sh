# shellcheck shell=bash

# Runs a command, and shows what it printed only if it fails.
quietly() {
  local printed
  printed=$("$@" 2>&1) && return
  printf '%s\nfailed: %s\n' "$printed" "$*" >&2
  exit 1
}
