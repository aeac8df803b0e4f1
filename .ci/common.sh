# Sourced by the scripts in this folder. It moves to the root of the checkout.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

step() { printf '\n== %s (%d s)\n' "$*" "$SECONDS"; "$@"; }

# Installs Debian packages, unless all of them are there. Scripts that run side by side take turns.
debian() (
  mkdir -p target
  exec 9> target/debian.lock
  flock 9
  if [ "$(dpkg-query -W -f '${Status}\n' "$@" 2>/dev/null | grep -c 'ok installed')" = "$#" ]; then
    return
  fi
  local as_root=()
  [ "$(id -u)" = 0 ] || as_root=(sudo)
  "${as_root[@]}" apt-get update -q 9>&-
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qy --no-install-recommends "$@" 9>&-
)
