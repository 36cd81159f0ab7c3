#!/bin/bash
# Leaves one manylinux wheel in build/wheel/: the wheel of `pip install .`, with the libraries that
# it links, their notices, time zones and terminal descriptions. dpkg says where those come from.
set -euo pipefail
cd "$(dirname "$0")/.."
tests/venv.sh wheel hatchling auditwheel patchelf wheel tzdata
tools=$PWD/build/venv/wheel
PATH=$tools/bin:$PATH
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
trap 'cat "$scratch/log" >&2; echo "wheel.sh: line $LINENO failed" >&2' ERR
rm -rf build/wheel
{
    hatchling build --target wheel --directory "$scratch/linux"
    auditwheel repair --strip -z 0 --wheel-dir "$scratch/manylinux" "$scratch"/linux/*.whl
    wheel unpack --dest "$scratch/unpacked" "$scratch"/manylinux/*.whl
} >"$scratch/log" 2>&1
root=$(echo "$scratch"/unpacked/*)
notices=$(echo "$root"/*.dist-info)/licenses/bundled
mkdir -p "$notices" "$root/dqview/terminfo" build/wheel

# Debian's notices refer to the common licences by their paths.
add_notice() {
    cp "/usr/share/doc/$1/copyright" "$notices/$1.txt"
    for licence in /usr/share/common-licenses/*; do
        if grep -qwF "$licence" "$notices/$1.txt"; then
            install -D -m 644 -t "$notices/common-licenses" "$licence"
        fi
    done
}

# auditwheel has put a hash into each library's name.
for library in "$root"/dqview.libs/*; do
    name=$(basename "$library" | sed -E 's/-[0-9a-f]{8}\./\./')
    package=$(dpkg-query --search "*/$name" | sed -n '1s/[:,].*//p')
    add_notice "$package"
done
add_notice libxxhash-dev # compiled in from its header

dpkg-query --listfiles ncurses-base | grep '/terminfo/./' | while read -r entry; do
    install -D -m 644 "$entry" "$root/dqview/terminfo/${entry#*/terminfo/}"
done
add_notice ncurses-base

# No zone has a dot in its name.
cp -r "$tools"/lib/python*/site-packages/tzdata/zoneinfo "$root/dqview/"
find "$root/dqview/zoneinfo" \( -type f -name '*.*' -o -empty \) -delete
find "$tools"/lib/python*/site-packages/tzdata-*.dist-info -name 'LICENSE*' -type f \
    -exec cat {} + >"$notices/tzdata.txt"

wheel pack --dest-dir build/wheel "$root" >"$scratch/log"
ls build/wheel/*.whl
