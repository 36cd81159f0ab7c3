#include "tests/support/small_shop.h"

#include <unistd.h>

#include "engine/run/validate.h"
#include "tests/support/screen.h"

const char *shop_write_hour(int hour, enum hour_kind kind)
{
    static const char *const platforms[] = {"android", "ios", "web", "web"};
    struct buffer text = {0};
    buffer_puts(&text, "id,platform,amount\n");
    for (int i = 0; i < (kind == HOUR_THIN ? 4 : 60); i++) {
        int bad_order = i % 4 == 0 && kind >= HOUR_BROKEN ? i / 4 : -1;
        if (kind == HOUR_MENDED && bad_order >= 12)
            continue;
        bool negative = bad_order >= (kind == HOUR_MENDED ? 10 : 0);
        buffer_printf(&text, "%d,%s,%d\n", 100 * hour + i, platforms[i % 4],
                      negative ? -10 - i : 10 + i);
    }
    return test_write(test_printf("orders/2020-03-01T%02d.csv", hour),
                      arena_take_text(test_arena(), &text));
}

const char *shop_write_schema(int least_amount)
{
    return test_write_json(
        "orders.json",
        test_printf("{'name': 'orders', 'description': 'What was sold.', 'columns': ["
                    "{'name': 'id', 'type': 'Int64', 'primary_key': true},"
                    "{'name': 'platform', 'type': 'String', 'nullable': true},"
                    "{'name': 'amount', 'type': 'Int64', 'nullable': true,"
                    " 'description': 'In cents', 'checks': ['min=%d']}]}",
                    least_amount));
}

void shop_record(const char *data, const char *schema, const char *partition, int minutes_ago)
{
    struct dq_error err;
    struct run_context context = {0};
    struct request request = {
        .source = {.paths = &data, .n_paths = 1}, .schema_path = schema, .partition = partition};
    struct run *run = NULL;
    assert_ok(history_open(test_path("history.db"), HISTORY_CREATE, &context.history, &err));
    if (validate_unrecorded(&request, &context, &run, &err) != DQ_OK && !run)
        fail_with(err.message, __FILE__, __LINE__);
    run->time = SCREEN_NOW - 60 * minutes_ago;
    run->duration_ms = 5;
    assert_ok(history_record(context.history, run, false, &err));
    run_free(run);
    history_close(context.history);
}

const char *shop_create(void)
{
    static struct bytes recorded; /* validating once is enough for a test program */
    const char *schema = shop_write_schema(0);
    unlink(test_path("history.db"));
    const char *customers = test_write("customers.csv", "id\n1\n2\n");
    const char *customers_schema =
        test_write_json("customers.json", "{'columns': [{'name': 'id', 'type': 'Int64'}]}");
    if (!recorded.data)
        shop_record(customers, customers_schema, NULL, 24 * 60);
    for (int hour = 0; hour < 10; hour++) {
        const char *data = shop_write_hour(hour, hour > 6    ? HOUR_BROKEN
                                                 : hour == 6 ? HOUR_THIN
                                                             : HOUR_GOOD);
        if (!recorded.data && hour != 2)
            shop_record(data, schema, test_printf("2020-03-01T%02d", hour), (11 - hour) * 60);
    }
    if (!recorded.data)
        recorded = test_read(test_path("history.db"));
    return test_write_bytes("history.db", recorded);
}
