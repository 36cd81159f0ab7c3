# The shop's producers. Writes landing/ as it first arrived, backfill/ as the orders team sent it
# later, and truth.csv: what was planted in each hour, for checking dqview's answers.
#   awk -v scale=1 -f producer.awk

# Park and Miller's generator: the same numbers from every awk.
function random() { seed = seed * 16807 % 2147483647; return seed / 2147483647 }
function between(low, high) { return low + int(random() * (high - low + 1)) }
function pick(words,    list) { return list[between(1, split(words, list, " "))] }
function label(hour) { return sprintf("2026-12-%02dT%02d", 1 + int(hour / 24), hour % 24) }

function write_customers(    file, id) {
    file = "landing/customers.csv"
    print "id,email,country,joined" > file
    for (id = 1; id <= CUSTOMERS; id++)
        printf "%d,user%d@example.com,%s,%d-%02d-%02d\n", id, id, pick(COUNTRIES),
            between(2020, 2025), between(1, 12), between(1, 28) > file
    close(file)
}

# On the last day, checkout is slow in one region.
function write_events(day,    file, id, page, region, slow) {
    file = sprintf("landing/events/2026-12-%02d.jsonl", day)
    for (id = 1; id <= 20000 * scale; id++) {
        page = pick("/ /search /product /product /cart /checkout")
        region = pick("eu-west eu-north us-east ap-south")
        slow = day == 3 && page == "/checkout" && region == "ap-south"
        printf "{\"id\": %d, \"page\": \"%s\", \"region\": \"%s\", \"load_ms\": %d}\n",
            day * 100000 + id, page, region, slow ? between(5000, 9000) : between(40, 700) > file
    }
    close(file)
}

# From 2 December one provider sends cents. Every rule passes.
function write_payments(day,    file, row, rows, provider, amount) {
    file = day > 0 ? sprintf("2026-12-%02d", day) : sprintf("2026-11-%02d", 30 + day)
    file = "landing/payments/" file ".csv"
    print "id,provider,amount" > file
    rows = between(380, 420)
    for (row = 0; row < rows; row++) {
        provider = pick("card card card wallet invoice")
        amount = 4 + random() * random() * 240
        printf "%d,%s,%.2f\n", ++id, provider,
            (day >= 2 && provider == "wallet" ? int(amount * 100) : amount) > file
    }
    close(file)
}

function draw_order(hour, second) {
    id++
    status = pick("open closed closed closed closed closed closed refunded")
    amount = sprintf("%.2f", 4 + random() * random() * 240)
    if (status == "refunded" && random() < 0.1)
        amount = ""
    platform = pick("android android ios ios web")
    rollout = hour < BUG_STARTS ? 0 : hour < BUG_STARTS + 8 ? (hour - BUG_STARTS + 1) / 18 : 0.45
    version = random() < rollout ? "4.2.0" : pick("4.1.2 4.1.3 4.1.3")
    quantity = between(1, 4)
    if ((hour == BULK_ORDERS || hour == BULK_ORDERS + 1) && platform == "web" && random() < 0.1)
        quantity = between(30, 200)
    if (hour == TYPE_CHANGES && platform == "ios")
        quantity = quantity " pcs"
    rest = sprintf("%s,%s,%s,%s,%d,%s:%02d:%02dZ", platform, version, quantity, pick(COUNTRIES),
        between(1, CUSTOMERS), label(hour), second / 60, second % 60)
}

# The last hours of the backfill were rushed: some rows were dropped, missed, or spoiled anew.
function backfill_bad_order(hour, file,    luck) {
    luck = hour < RUSH_STARTS ? 1 : random()
    if (luck < 0.06) {
        gone++
    } else if (luck < 0.09) {
        still++
        print id, "-" amount, status, rest > file
    } else if (luck < 0.12) {
        other++
        print id, amount, toupper(status), rest > file
    } else {
        fixed++
        print id, amount, status, rest > file
    }
}

function write_order(hour, second, file, again,    is_bad) {
    draw_order(hour, second)
    is_bad = platform == "android" && version == "4.2.0" && amount != "" && hour != THIN
    negative += is_bad
    print id, (is_bad ? "-" : "") amount, status, rest > file
    if (hour == RETRY && second >= 1200 && second < 1620) {
        repeated += 2
        print id, amount, status, rest > file
    }
    if (again && is_bad)
        backfill_bad_order(hour, again)
    else if (again)
        print id, amount, status, rest > again
}

function write_hour(hour,    file, again, rows, row) {
    file = "landing/orders/" label(hour) ".csv"
    again = hour >= BACKFILL_STARTS ? "backfill/" label(hour) ".csv" : ""
    print HEADER > file
    if (again)
        print HEADER > again
    rows = int(scale * (2400 - 1100 * cos((hour % 24 - 3) * 0.2618) + between(0, 200)))
    if (hour == THIN)
        rows = 12
    negative = repeated = fixed = still = other = gone = 0
    for (row = 0; row < rows; row++)
        write_order(hour, int(row * 3600 / rows), file, again)
    print label(hour), negative, repeated, fixed, still, other, gone > "truth.csv"
    close(file)
    if (again)
        close(again)
}

BEGIN {
    OFS = ","; seed = 20261201; id = 100000
    CUSTOMERS = 5000; COUNTRIES = "DE DE DE FR FR NL PL ES IT SE"
    HEADER = "id,amount,status,platform,app_version,quantity,country,customer_id,created_at"
    # The story, in hours since 2026-12-01T00.
    MISSING = 5; BULK_ORDERS = 9; RETRY = 14; TYPE_CHANGES = 20; BUG_STARTS = 32; THIN = 47
    BACKFILL_STARTS = 60; RUSH_STARTS = 68

    write_customers()
    for (day = 1; day <= 3; day++)
        write_events(day)
    print "partition,negative,repeated,fixed,still,other,gone" > "truth.csv"
    for (hour = 0; hour < 72; hour++)
        if (hour != MISSING)
            write_hour(hour)
    seed = 20261113 # the same payments at any scale
    for (day = -17; day <= 3; day++)
        write_payments(day)
}
