# shellcheck shell=bash
# Debian systems in folders, for the scripts beside this one. All of it needs root.

# shellcheck source=scripts/setup.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../scripts/setup.sh"

# inside SYSTEM COMMAND... The mounts end with the command, and the network is this machine's. It uses pivot_root,
# because a process under chroot may not make user namespaces.
inside() {
  # shellcheck disable=SC2016
  unshare --mount sh -ec '
    mount --bind "$0" "$0"
    cd "$0"
    mount -t proc proc proc
    mount -t sysfs -o ro sys sys
    mount -t tmpfs shm dev/shm
    mount -t devpts -o gid=5,mode=620,ptmxmode=666 pts dev/pts
    pivot_root . mnt
    cd /
    umount --lazy mnt
    exec "$@"' "$1" env -i PATH=/usr/sbin:/usr/bin HOME=/root DEBIAN_FRONTEND=noninteractive "${@:2}"
}

# make_minimal_system SYSTEM SUITE [PACKAGE...]: does nothing if SYSTEM is there.
make_minimal_system() {
  [ -e "$1" ] && return
  local draft=$1.unfinished suite=$2
  install_missing platforms
  rm -rf "$draft"
  quietly debootstrap --variant=minbase "$suite" "$draft"
  echo "deb http://deb.debian.org/debian-security $suite-security main" >>"$draft/etc/apt/sources.list"
  echo "127.0.0.1 localhost $(uname -n)" >"$draft/etc/hosts"
  echo force-unsafe-io >"$draft/etc/dpkg/dpkg.cfg.d/no-fsync" # As in Debian's container images.
  # Packages must not start services on this machine.
  install /dev/stdin "$draft/usr/sbin/policy-rc.d" <<<$'#!/bin/sh\nexit 101'
  quietly inside "$draft" apt-get update
  quietly inside "$draft" apt-get install -y --no-install-recommends "${@:3}"
  mv "$draft" "$1"
}
