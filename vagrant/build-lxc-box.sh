#!/bin/bash
# Usage, as root on Debian 12: build-lxc-box.sh FILE
# Builds a Debian 12 box for vagrant-lxc. Java is part of it, because its guests may have no way to the internet.
set -euo pipefail

box=$(realpath -m "${1:?Name the box file to write.}")
mkdir -p "$(dirname "$box")"
work=$(mktemp -d "$box.draft-XXXXXX")
trap 'rm -rf --one-file-system "$work"' EXIT
chmod 755 "$work"
cd "$work"

# The host's own package sources, so that its mirror is used.
sources=/etc/apt/sources.list.d/debian.sources
[[ -f $sources ]] || sources=/etc/apt/sources.list
mmdebstrap --mode=root --variant=apt \
  --include=systemd-sysv,dbus,openssh-server,sudo,iproute2,procps,netbase,openjdk-17-jre-headless \
  bookworm rootfs "$sources"

chroot rootfs useradd --create-home --shell /bin/bash vagrant
install -D -m 600 /usr/share/rubygems-integration/all/gems/vagrant-[0-9]*/keys/vagrant.pub \
  rootfs/home/vagrant/.ssh/authorized_keys
chroot rootfs chown -R vagrant: /home/vagrant
echo 'vagrant ALL=(ALL) NOPASSWD:ALL' >rootfs/etc/sudoers.d/vagrant
: >rootfs/etc/resolv.conf
rm -f rootfs/etc/hostname
echo '127.0.0.1 localhost' >rootfs/etc/hosts
# Vagrant cannot set a guest's host name without it.
chroot rootfs systemctl enable systemd-networkd
chroot rootfs systemctl disable systemd-networkd-wait-online

tar --xattrs --numeric-owner -I 'gzip -1' -cf rootfs.tar.gz ./rootfs
echo '{"provider":"lxc","version":"1.0.0"}' >metadata.json
printf '%s\n' 'lxc.include = /usr/share/lxc/config/common.conf' 'lxc.cgroup.relative = 1' >lxc-config
tar -cf box.tar metadata.json lxc-config rootfs.tar.gz
mv box.tar "$box"
