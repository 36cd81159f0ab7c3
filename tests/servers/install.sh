#!/bin/sh
# Installs MinIO and libduckdb from conda-forge in build/servers, and prints that folder.
# $SERVERS_PREFIX names another conda prefix, which may hold them already.
set -eu
prefix=${SERVERS_PREFIX:-$(cd "$(dirname "$0")/../.." && pwd)/build/servers}
if [ ! -x "$prefix/bin/minio" ] || [ ! -e "$prefix/lib/libduckdb.so" ]; then
    if ! command -v micromamba >/dev/null; then
        echo "MinIO and libduckdb come from conda-forge, and micromamba is not on the PATH." \
            "Install it, or set SERVERS_PREFIX to a conda prefix that has minio-server and" \
            "libduckdb." >&2
        exit 1
    fi
    verb=$([ -d "$prefix/conda-meta" ] && echo install || echo create)
    micromamba "$verb" -q -y -p "$prefix" --override-channels -c conda-forge \
        minio-server libduckdb >&2
fi
cd "$prefix" && pwd
