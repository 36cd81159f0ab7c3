#!/bin/sh
# Three days in a shop: generates the data, validates it as a pipeline would, and opens the history.
#   demo.sh DQVIEW FOLDER [SCALE]
set -eu
here=$(cd "$(dirname "$0")" && pwd)
dqview=$(cd "$(dirname "$1")" && pwd)/$(basename "$1")
mkdir -p "$2"
cd "$2"
rm -rf history.db landing/stock
mkdir -p landing/orders landing/events landing/payments landing/stock backfill
cp "$here"/orders.json "$here"/customers.json "$here"/events.json "$here"/payments.json \
    "$here"/stock.json .
export DQVIEW_HISTORY=history.db

# Exit 1 is a verdict, and the pipeline goes on. Exit 2 is a fault of the demo.
judge() {
    "$dqview" "$@" >/dev/null || [ $? = 1 ]
}

# Someone silences the failures of two hours by raising the limit.
loosen_quantity() {
    sed 's/"max=20"/"max=500"/' "$here"/orders.json >orders.json
    judge revalidate orders 2026-12-01T09 2026-12-01T10 2>/dev/null
}

echo "Generating and validating three days of a shop in $PWD" >&2
LC_ALL=C awk -v scale="${3:-1}" -f "$here"/producer.awk
judge validate landing/customers.csv --schema customers.json
for file in landing/events/*.jsonl; do
    judge validate "$file" --schema events.json --partition "$(basename "$file" .jsonl)"
done
for file in landing/orders/*.csv; do
    hour=$(basename "$file" .csv)
    judge validate "$file" --schema orders.json --partition "$hour"
    if [ "$hour" = 2026-12-01T11 ]; then loosen_quantity; fi
done

# From 2 December one payment provider sends cents, and no rule fails.
judge validate 'landing/payments/{partition}.csv' --schema payments.json

# The warehouse sent its stock every day, until it stopped eleven days ago.
for ago in 17 16 15 14 13 12 11; do
    printf 'sku,units\nmug,%s\nlamp,%s\n' "$ago" 40 >"landing/stock/$(date -u -d "-$ago days" +%F).csv"
done
judge validate 'landing/stock/{partition}.csv' --schema stock.json
judge schedule stock --every 1d

# The producer overwrites the last twelve hours. Nobody has validated them again: press v.
mv backfill/*.csv landing/orders/
rmdir backfill
exec "$dqview" history.db
