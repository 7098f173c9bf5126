#!/bin/bash
# Puts Java and Node on a guest. Everything else is done by provision/guest.ts.
set -euo pipefail

NODE_VERSION=v20.20.2

install_packages() {
  apt-get update -q
  DEBIAN_FRONTEND=noninteractive apt-get install -q -y --no-install-recommends "$@"
}

download_node() {
  install_packages ca-certificates curl
  local release=https://nodejs.org/dist/$NODE_VERSION name
  name=node-$NODE_VERSION-linux-$(dpkg --print-architecture | sed s/amd64/x64/)
  cd "$(mktemp -d)"
  curl -fsS --remote-name-all "$release/$name.tar.gz" "$release/SHASUMS256.txt"
  sha256sum --check --ignore-missing SHASUMS256.txt
  tar -xzf "$name.tar.gz" -C /usr/local --strip-components=1 --no-same-owner "$name/bin/node"
}

command -v java >/dev/null || install_packages openjdk-17-jre-headless

if [[ ! -x /usr/local/bin/node ]]; then
  # The host's own Node serves if it runs here, which lets a guest do without the internet.
  if /stage/node --version >/dev/null 2>&1; then
    install -m 755 /stage/node /usr/local/bin/node
  else
    download_node
  fi
fi
