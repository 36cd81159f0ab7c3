#include "tests/support/lake.h"

#include "model/base/calendar.h"

void lake_write(int day, int n)
{
    test_write(test_printf("lake/2026-01-0%d.csv", day), test_printf("id,n\n%d,%d\n", day, n));
}

void lake_write_schema(int least, const char *more_checks)
{
    test_write_json(
        "n.json",
        test_printf("{'columns': [{'name': 'id', 'type': 'Int64', 'primary_key': true},"
                    " {'name': 'n', 'type': 'Int64', 'checks': ['min=%d']}], 'checks': [%s]}",
                    least, more_checks));
}

void lake_start(void)
{
    test_shell("rm -rf lake moved history.db");
    lake_write_schema(0, "");
    for (int day = 1; day <= 3; day++)
        lake_write(day, day == 2 ? -1 : 1);
}

struct outcome lake_expect(const char *command, int code, const char *runs)
{
    struct outcome outcome = test_shell("%s --format json", command);
    const json_t *made = outcome_json(outcome);
    const char *list = "";
    for (size_t i = 0; i < json_array_size(made); i++) {
        const json_t *run = json_array_get(made, i);
        const char *label = dq_json_text(dq_json_member(run, "partition"));
        list = test_printf("%s%s%c %s", list, i ? "; " : "", label[strlen(label) - 1],
                           dq_json_text(dq_json_member(run, "status")));
    }
    assert_true(json_is_array(made));
    assert_string_equal(list, runs);
    assert_int_equal(outcome.code, code);
    return outcome;
}

static void write_day(int day, uint64_t seed)
{
    uint64_t random = seed * 1000 + (uint64_t)day;
    struct buffer text = {0}, label = {0};
    buffer_puts(&text, day == 14 ? "n,id,kind\n" : "id,n,kind\n");
    for (int row = 0; row < (day == 21 ? 3 : 60); row++) {
        int n = (int)(test_random(&random) % 50) * (day == 17 ? 1000 : 1);
        bool fails = day % 8 < 3 && row % 7 == 0;
        if (!fails || seed == 0 || row % 2)
            buffer_printf(&text, "%d,%d,%s\n", day * 100 + row - (day % 9 ? 0 : 60),
                          fails ? -1 - n : n, fails ? "app" : "web");
    }
    buffer_puts(&text, day == 11 ? "1,2,3,4\n" : "");
    format_date(&label, 20454 + day);
    test_write(test_printf("lake/%s.csv", buffer_text(&label)), buffer_text(&text));
    buffer_free(&text);
    buffer_free(&label);
}

void lake_fill(int days, uint64_t seed)
{
    if (seed == 0)
        test_shell("rm -rf lake history.db");
    for (int day = 0; day < days; day++) {
        if (day != 19 && (seed == 0 || day % 3 == 0))
            write_day(day, seed);
    }
}
