# shellcheck shell=bash
# What run and release share. It needs Debian, root, Rust, Python 3 and micromamba, and installs the rest.
set -euo pipefail
cd "$(dirname "$0")/.."
tools=${PTC_GATEWAY_TOOLS:-${TMPDIR:-/tmp}/ptc-gateway-tools}
export PATH=$tools/venv/bin:$tools/conda/bin:$PATH:/usr/sbin
# A gateway that is started without history.url must not write to the history of whoever runs this.
export XDG_STATE_HOME=$tools/state

step() {
  printf '\n==> %d:%02d %s\n' $((SECONDS / 60)) $((SECONDS % 60)) "$*"
  "$@"
}

within() (
  cd "$1"
  shift
  step "$@"
)

# Takes the names of more Debian packages.
install_tools() {
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends openssl postgresql "$@" >/dev/null
  [ -d "$tools/conda" ] || micromamba create -q -y -p "$tools/conda" -c conda-forge \
    cargo-deny kubernetes-helm kustomize nodejs=22 shellcheck valkey-server
  [ -d "$tools/venv" ] || python3 -m venv "$tools/venv"
  "$tools/venv/bin/pip" install -q -r tests/python/requirements.txt -r release/requirements.txt
}

# Recorded API traffic and inputs from bug reports are not part of this repository. Where they lie beside it,
# they are played through this binary.
play_recordings() {
  for player in ../shared/tools/replay ../shared/tools/cases; do
    if [ -x "$player" ]; then
      step "$player" "$1"
    fi
  done
}
