# shellcheck shell=bash
# Set-up that the other scripts share. It speaks on standard error only, and leaves standard input alone.

root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")

say() { echo "verbcheck: $*" >&2; }

# packages GROUP...: the Debian packages of those groups of scripts/packages.txt.
packages() {
  local group
  for group; do
    sed -n "s/^$group: *//p" "$root/scripts/packages.txt"
  done | xargs -n 1
}

as_root() {
  if [ "$(id -u)" = 0 ]; then
    "$@"
  elif command -v sudo >/dev/null; then
    sudo "$@"
  else
    say "this needs root, and there is no sudo: $*"
    return 1
  fi
}

# install_missing GROUP...
install_missing() {
  if ! command -v dpkg-query >/dev/null; then
    say "this is not Debian, so it is up to you to install what scripts/packages.txt lists"
    return
  fi
  local installed missing
  installed=$(dpkg-query -W -f '${db:Status-Status} ${Package}\n' | sed -n 's/^installed //p')
  mapfile -t missing < <(packages "$@" | grep -vxF "$installed")
  [ ${#missing[@]} -gt 0 ] || return 0

  say "installing the missing packages: ${missing[*]}"
  local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=120)
  as_root "${apt[@]}" update </dev/null >&2 || say "the package lists could not all be updated"
  as_root "${apt[@]}" install -y --no-install-recommends "${missing[@]}" </dev/null >&2 || {
    say "could not install them"
    exit 4
  }
}

# Shows a command's output only if it fails.
quietly() {
  local output
  output=$("$@" 2>&1 </dev/null) && return
  echo "$output" >&2
  exit 4
}

# configure FOLDER [CMAKE_OPTION...]
configure() {
  local folder=$1 first=()
  shift
  if [ ! -e "$folder/CMakeCache.txt" ]; then
    first=(-G Ninja)
    if command -v ccache >/dev/null; then
      first+=(-DCMAKE_C_COMPILER_LAUNCHER=ccache -DCMAKE_CXX_COMPILER_LAUNCHER=ccache)
    fi
  fi
  mkdir -p "$folder"
  quietly flock "$folder" cmake -S "$root" -B "$folder" "${first[@]}" "$@"
}

# build FOLDER [TARGET...]
build() {
  local folder=$1
  shift
  flock "$folder" cmake --build "$folder" --parallel "$(nproc)" --target "${@:-all}" </dev/null >&2 || exit 4
}
