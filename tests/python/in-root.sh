#!/bin/bash
# Makes a minimal Debian root that has only Python, takes away its time zones and terminal
# descriptions, and runs test_wheel.py there as a plain user, for each way to install a wheel.
#   in-root.sh WHEEL
set -euo pipefail
[ "$(id -u)" = 0 ] || exec sudo "$0" "$@"
wheel=$(realpath "$1")
cd "$(dirname "$0")/../.."
root=$(mktemp -d)
trap 'rm -rf --one-file-system "$root"' EXIT
chmod 755 "$root"

command -v debootstrap >/dev/null ||
    DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends debootstrap >/dev/null
release=$(. /etc/os-release && echo "$VERSION_CODENAME")
mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' "Codename: $release" | sed -n 1p)
# Every mount is made in a namespace of its own, and ends with it.
log=$(unshare --mount debootstrap --variant=minbase --include=python3 "$release" "$root" \
    "${mirror:?apt knows no Debian mirror; run apt-get update}") || { tail <<<"$log" >&2; exit 1; }
rm -rf "$root"/{usr/share/zoneinfo,{etc,usr/lib,usr/share}/terminfo}

# pip and pytest are pure Python, and are only put on its path.
build/venv/uv/bin/uv -q pip install --no-cache --python build/venv/uv/bin/python \
    --target "$root/opt/tools" pip pytest
cp --parents tests/python/{conftest,test_wheel}.py tests/data/parquet/series-* "$root/opt"
cp "$wheel" "$root/opt"
chmod -R a+rX "$root/opt"

unshare --mount --pid --fork --mount-proc="$root/proc" sh -ec '
    mount -t devpts -o newinstance,ptmxmode=666 devpts "$1/dev/pts"
    ln -sf pts/ptmx "$1/dev/ptmx"
    exec chroot --userspec=nobody:nogroup "$1" env -i PATH=/usr/bin PYTHONPATH=/opt/tools bash -eu
' - "$root" <<'END'
install() { "$1" -m pip install -q --no-index --break-system-packages "${@:2}" /opt/*.whl; }
check() { "$1" -m pytest -q -p no:cacheprovider /opt/tests/python/test_wheel.py </dev/null; }
export HOME=/tmp

python3 -m venv --without-pip "$HOME/a venv"
install "$HOME/a venv/bin/python"
check "$HOME/a venv/bin/python"

install python3 --target "$HOME/target"
PATH=$HOME/target/bin:$PATH PYTHONPATH=$HOME/target:$PYTHONPATH check python3

PATH=$HOME/.local/bin:$PATH
install python3 --user
check python3
END

# A bare chroot has neither /proc nor terminals.
chroot --userspec=nobody:nogroup "$root" env -i PATH=/usr/bin PYTHONPATH=/opt/tools \
    "/tmp/a venv/bin/python" -m pytest -q -p no:cacheprovider /opt/tests/python/test_wheel.py \
    -k 'codec or zones or frame'
echo "The wheel works in a root that has only Python: in a venv, under --target and under --user."
