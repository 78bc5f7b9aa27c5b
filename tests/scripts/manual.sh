#!/usr/bin/env bash
# usage: manual.sh PROGRAM [PAGE...]
# Runs the sh blocks of README.md and the manual, and checks their quoted output, their links, and that the generated
# page is up to date. If pages are given, only their blocks are run.
#
# A page's blocks run in order, in one shell and one scratch folder, with netplay on the PATH. Each command must exit 0,
# or N if its line ends "# exits N". A block whose info string has file=NAME is written there when it is reached. An
# example's README runs in a copy of its folder.
#
# A block whose info string is "text output" quotes real output. Each of its lines, except "..." and empty ones, must be
# part of a line that the page's commands printed. Spaces at both ends of a quoted line are ignored.
set -euo pipefail
shopt -s nullglob
program=$(realpath "$1")
cd "$(dirname "${BASH_SOURCE[0]}")/../.."
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
mkdir "$scratch/bin"
ln -s "$program" "$scratch/bin/netplay"
export PATH=$scratch/bin:$PATH
# As an installed netplay would, give the compiler its headers.
export CPATH=$PWD/include

fail() {
  echo "$*" >&2
  return 1
}

# Prints a page as a script with the same line numbers, so that a failure can name its line.
# shellcheck disable=SC2016
script_of() {
  local page=$1 line fence='' indent='' language='' file='' number=0
  local opening='^( *)(```+) *([^ `]*)([^`]*)$' naming='file=([^ ]+)' exiting='^(.*[^ ]) +# exits ([0-9]+) *$'
  printf '%s' 'set -Eeo pipefail; trap '\''echo "$0:$LINENO: exit $?" >&2'\'' ERR; '
  printf '%s' 'trap '\''jobs -p | xargs -r kill 2>/dev/null || true'\'' EXIT; '
  while IFS= read -r line || [[ -n $line ]]; do
    number=$((number + 1))
    if [[ -z $fence && $line =~ $opening ]]; then
      indent=${BASH_REMATCH[1]} fence=${BASH_REMATCH[2]} language=${BASH_REMATCH[3]} file=''
      if [[ $line =~ $naming ]]; then
        file=${BASH_REMATCH[1]}
        printf 'mkdir -p %q; : >%q' "$(dirname "$file")" "$file"
      fi
    elif [[ -n $fence && $line =~ ^\ *$fence\`*\ *$ ]]; then
      fence=''
      # set -e passes over a failure before &&.
      [[ $language != sh || -n $file ]] || printf '(exit $?)'
    elif [[ -n $fence && -n $file ]]; then
      printf 'printf "%%s\\n" %q >>%q' "${line#"$indent"}" "$file"
    elif [[ -n $fence && $language == sh && $line =~ $exiting ]]; then
      printf '%s && exited=0 || exited=$?; ((exited == %d)) || { echo "$0:%d: exit $exited, not %d" >&2; exit 1; }' \
        "${BASH_REMATCH[1]}" "${BASH_REMATCH[2]}" "$number" "${BASH_REMATCH[2]}"
    elif [[ -n $fence && $language == sh ]]; then
      printf '%s' "${line#"$indent"}"
    fi
    echo
  done <"$page"
  [[ -z $fence ]] || fail "$page: a block is never closed"
}

# check_quoted_output PAGE LOG
check_quoted_output() {
  local page=$1 line number=0 quoting=false status=0
  while read -r line; do
    number=$((number + 1))
    if [[ $line == '```'* ]]; then
      [[ $line =~ ^\`+\ *text\ output$ ]] && quoting=true || quoting=false
    elif $quoting && [[ -n $line && $line != ... ]] && ! grep -qF -e "$line" "$2"; then
      fail "$page:$number: no command printed: $line" || status=1
    fi
  done <"$page"
  return "$status"
}

run_pages() {
  local page folder status=0
  grep -qE '^ *```+sh *$' "$@" || fail "no sh block in: $*" || return
  for page in "$@"; do
    folder=$(mktemp -d -p "$scratch")
    [[ $page != */examples/* ]] || cp -r "$(dirname "$page")/." "$folder"
    script_of "$page" >"$folder.sh" || return
    if (cd "$folder" && bash -c "$(<"$folder.sh")" "$page") </dev/null >"$folder.log" 2>&1; then
      check_quoted_output "$page" "$folder.log" || status=1
    else
      tail -n 40 "$folder.log" >&2
      fail "$page: a command failed" || status=1
    fi
  done
  return "$status"
}

prose_of() { awk '/^ *```/ { fenced = !fenced; next } !fenced' "$1"; }

anchors_of() { prose_of "$1" | sed -nE 's/^#+ +//p' | tr '[:upper:]' '[:lower:]' | sed -E 's/[^a-z0-9 _-]//g; s/ /-/g'; }

check_links() {
  local page link target status=0
  for page in "$@"; do
    # shellcheck disable=SC2016
    while read -r link; do
      [[ ! $link =~ ^[a-z]+: ]] || continue
      target=$(dirname "$page")/${link%%#*}
      [[ $link != \#* ]] || target=$page
      if [[ ! -e $target ]]; then
        fail "$page: the link $link leads to no file" || status=1
      elif [[ $link == *#* && $target == *.md ]] && ! grep -qxF -e "${link#*#}" <(anchors_of "$target"); then
        fail "$page: the link $link leads to no heading" || status=1
      fi
    done < <(prose_of "$page" | sed -E 's/`[^`]*`//g' | grep -oE '\]\([^) ]+' | cut -c 3-)
  done
  return "$status"
}

check_tables() {
  diff "$1" "$(dirname "$program")/manual/tables.md" >&2 || fail "$1 is stale: copy manual/tables.md from the build"
}

# refuses CHECK LINE...: the check must fail on a page of these lines.
refuses() {
  printf '%s\n' "${@:2}" >"$scratch/faulty.md"
  ! "$1" "$scratch/faulty.md" 2>/dev/null || fail "$1 passed a faulty page: ${*:2}"
}
refuses run_pages '```sh' 'netplay --players 0' 'true' '```'
refuses run_pages '```sh' 'netplay --players 0 | cat' '```'
refuses run_pages '```sh' 'netplay --players 0 && true' '```' '```sh' 'true' '```'
refuses run_pages '```sh' 'netplay --version # exits 2' '```'
refuses run_pages '```sh' 'netplay --players 0 # exits 1' '```'
refuses run_pages '```sh' 'true'
refuses run_pages '```text' 'true' '```'
refuses run_pages '```sh' 'echo PASS' '```' '```text output' 'PASS' '...' 'FAIL' '```'
refuses check_links '[a page](missing.md)'
refuses check_links '# Here' '[a heading](#elsewhere)'
refuses check_tables '# Every name'

pages=(README.md docs/*.md docs/reference/*.md)
# These two need .NET and Node, so tests/checks/languages.sh names them.
mapfile -t to_run < <(printf '%s\n' "${pages[@]}" | grep -vE '/(csharp|typescript).md')
(($# < 2)) || to_run=("${@:2}")
status=0
run_pages "${to_run[@]}" || status=1
check_links "${pages[@]}" docs/examples/*/*.md || status=1
(($# > 1)) || check_tables docs/reference/tables.md || status=1
((status != 0)) || echo "The commands and quoted output of ${#to_run[@]} pages pass, and so do the links of all pages."
exit "$status"
