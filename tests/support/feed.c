#include "tests/support/feed.h"

#include "model/triage/label.h"

enum { START = 1767571200 };

static int step;

static const char program[] =
    "function random() { seed = seed * 16807 %% 2147483647; return seed / 2147483647 }"
    "BEGIN { OFS = \",\"; count = split(labels, label, \" \");"
    " for (p = first; p < first + count; p++) {"
    "  seed = p + 1; random(); random(); random(); seed = 1 + (seed %% 46337) ^ 2;"
    "  weekday = int(p * step / 86400) %% 7; hour = int(p * step / 3600) %% 24;"
    "  file = \"feed/\" label[p - first + 1] \".csv\"; rows = int(%s);"
    "  print \"id,origin,temp,fare,tail,email,at\" > file;"
    "  for (row = 0; row < rows; row++) {"
    "   id = p * 10000 + row; luck = random(); copies = 1;"
    "   origin = luck < 0.36 ? \"EWR\" : luck < 0.69 ? \"JFK\" : \"LGA\";"
    "   temp = 50 + int(200 * (random() + random())) / 10;"
    "   fare = int(8000 * exp(random() + random())) / 100 * (origin == \"JFK\" ? 2 : 1);"
    "   tail = \"N\" (100 + int(900 * random())) \"AA\";"
    "   email = \"person\" int(1e6 * random()) \"@example.com\";"
    "   at = int(step * random()); %s;"
    "   at += %d + p * step;"
    "   while (copies-- > 0) print id, origin, temp, fare, tail, email, strftime(\"%%FT%%T\", at, "
    "1) > file"
    "  } close(file) } }";

void feed_start(bool is_hourly)
{
    step = is_hourly ? 3600 : 86400;
    assert_int_equal(test_shell("rm -rf feed history.db; mkdir feed").code, 0);
    test_write_json("flights.json",
                    "{'name': 'flights', 'columns': [{'name': 'id', 'type': 'Int64'},"
                    " {'name': 'origin', 'type': 'String', 'nullable': true},"
                    " {'name': 'temp', 'type': 'Float64', 'nullable': true},"
                    " {'name': 'fare', 'type': 'Float64', 'nullable': true},"
                    " {'name': 'tail', 'type': 'String', 'nullable': true},"
                    " {'name': 'email', 'type': 'String', 'nullable': true, 'sensitive': true},"
                    " {'name': 'at', 'type': 'Datetime'}]}");
}

const char *feed_label(int partition)
{
    return label_spell(test_arena(), step == 3600 ? "2026-01-05T00" : "2026-01-05",
                       START + (int64_t)partition * step);
}

void feed_write(int first, int last, const char *size, const char *change)
{
    const char *labels = "";
    for (int partition = first; partition <= last; partition++)
        labels = test_printf("%s %s", labels, feed_label(partition));
    test_write("feed.awk", test_printf(program, size, change, START));
    struct outcome outcome =
        test_shell("awk -v first=%d -v step=%d -v labels='%s' -f feed.awk", first, step, labels);
    assert_string_equal(outcome.err, "");
}

void feed_validate(void)
{
    struct outcome outcome =
        test_shell("dqview validate 'feed/{partition}.csv' --schema flights.json");
    if (outcome.code != 0)
        fail_with(test_printf("%s%s", outcome.out, outcome.err), __FILE__, __LINE__);
}

void feed_deliver(int first, int last, const char *change)
{
    feed_write(first, last, "290 + 20 * random()", change);
    feed_validate();
}

const char *feed_anomalies(int partition)
{
    json_t *runs = outcome_json(
        test_shell("dqview runs flights --partition %s --format json", feed_label(partition)));
    json_t *anomalies = dq_json_member(json_array_get(runs, 0), "anomalies");
    const char *text = "";
    assert_true(json_is_array(anomalies));
    for (size_t i = 0; i < json_array_size(anomalies); i++)
        text =
            test_printf("%s%s%s", text, i ? "\n" : "",
                        dq_json_text(dq_json_member(json_array_get(anomalies, i), "description")));
    return text;
}

const char *feed_unusual(void)
{
    enum { MOST = 1000 };
    json_t *runs = outcome_json(test_shell("dqview runs flights --limit 5000 --format json"));
    bool unusual[MOST] = {0};
    const char *text = "";
    for (size_t i = json_array_size(runs); i-- > 0;) {
        json_t *run = json_array_get(runs, i);
        int64_t time = 0;
        assert_true(label_time(dq_json_text(dq_json_member(run, "partition")), &time));
        unusual[(time - START) / step] = json_array_size(dq_json_member(run, "anomalies")) > 0;
    }
    for (int partition = 0; partition < MOST; partition++) {
        if (unusual[partition])
            text = test_printf("%s%s%d", text, *text ? " " : "", partition);
    }
    return text;
}
