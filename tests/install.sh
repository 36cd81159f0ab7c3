#!/bin/bash
# Installs into a scratch folder, uses what was installed away from the checkout, and uninstalls.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
trap 'echo "install.sh: line $LINENO failed" >&2' ERR
prefix=$scratch/root/opt/dqview
installation() { make -s -C "$checkout" "$1" DESTDIR="$scratch/root" PREFIX=/opt/dqview; }

installation install
cd "$scratch"
PATH=$prefix/bin:$PATH
unset DQVIEW_HISTORY

printf 'id,amount\n1,5\n2,7\n' >orders.csv
dqview infer orders.csv >orders.json
dqview validate orders.csv --schema orders.json >/dev/null 2>&1

flags=$(PKG_CONFIG_PATH=$prefix/lib/pkgconfig pkg-config --define-prefix --cflags --libs dqview)
"${CC:-cc}" -Wall -Werror "$checkout/examples/c/validate.c" $flags -o validate
printf '3,seven\n' >>orders.csv
request='{"data": ["orders.csv"], "schema_path": "orders.json", "history": "history.db"}'
LD_LIBRARY_PATH=$prefix/lib ./validate "$request" | grep '"status":"failed"' >/dev/null
dqview runs | grep 'amount|dtype' >/dev/null

grep -q '^\.SS dqview validate' "$prefix/share/man/man1/dqview.1"
grep -q '^#compdef dqview' "$prefix/share/zsh/site-functions/_dqview"
source "$prefix/share/bash-completion/completions/dqview"
COMP_WORDS=(dqview rows --format c) COMP_CWORD=3
_dqview dqview c --format
[ "${COMPREPLY[*]}" = csv ]

# The other way to install from source, which links the system's libraries.
"$checkout/tests/venv.sh" source pip
"$checkout/build/venv/source/bin/pip" install -q --disable-pip-version-check --target site "$checkout"
PYTHONPATH=site site/bin/dqview runs | grep 'amount|dtype' >/dev/null
PYTHONPATH=site "$checkout/build/venv/source/bin/python" -c 'import dqview; dqview.Suite("a")'

installation uninstall
[ -z "$(find root ! -type d)" ]
echo "The installed program, library, completion and Python package work."
