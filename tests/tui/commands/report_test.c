/* `dqview report` on histories of real runs. */
#include "tests/support/feed.h"
#include "tests/support/small_shop.h"

static const char *report(const char *words)
{
    struct outcome outcome = test_shell("dqview report %s", words);
    if (outcome.code != 0)
        fail_with(outcome.err, __FILE__, __LINE__);
    return outcome.out;
}

static const char *every_format(void)
{
    return test_printf("%s%s%s%s", report("--format html"), report("--format markdown"),
                       report("--format json"), report(""));
}

static void the_shop_is_reported_without_its_data(void)
{
    shop_create();
    test_shell(
        "rm -r orders orders.json customers.csv; cp history.db before.db; chmod a-w history.db");
    const char *text = report("--format markdown --from 2020-03-01T00 --to 2020-03-01T09");
    assert_contains(text, "3 open incidents in 1 of 2 assets");
    assert_contains(text, "45 failing rows; expected `>= 0` — Cause: `platform = 'android'`");
    assert_contains(text, "| Status | `✓✓M✓✓✓▽✗✗✗` | 5 |");
    assert_contains(text, "| `amount\\|min` | `✓✓·✓✓✓✓▆▆▆` | 3 |");
    assert_contains(
        text, "| `id` | `amount` | `platform` |\n|--:|--:|---|\n| `900` | `-10` | `android` |");
    assert_contains(report("orders --to 2020-03-01T01"), "2 of 2 partitions passed. ");
    const json_t *json =
        outcome_json(test_shell("dqview report orders --to 2020-03-01T09 --format json"));
    assert_json(dq_json_member(dq_json_member(json, "counts"), "by_status"),
                "{'passed': 5, 'thin': 1, 'missing': 1, 'failed': 3}");
    assert_int_equal(test_shell("cmp history.db before.db && rm -f history.db").code, 0);
}

static void lateness_is_an_incident_of_the_report(void)
{
    shop_create();
    test_shell("dqview schedule orders --every 1h");
    assert_contains(report("orders --from 2020-03-02 --to 2020-03-02 --format markdown"),
                    "L 1 open incident** — 0 of 24 partitions passed; 24 late.");
}

static void a_first_version_history_is_reported_and_left_alone(void)
{
    struct bytes history = test_read("tests/compatibility/history-1.db");
    test_write_bytes("history.db", history);
    assert_contains(every_format(), "## Open incidents");
    assert_true(bytes_equal(test_read(test_path("history.db")), history));
}

#define HOSTILE "</td><script>x</script><img src=//h/a>&amp;|[a](b)\\\\|\\u001b[2J\\u202e"

/* The text stands as a name, a label, a rule, a value, a cause, an error and a waiver. */
static void record_hostile_text(void)
{
    test_write_json("schema.json",
                    "{'name': '" HOSTILE "', 'columns': [{'name': 'n', 'type': 'Int64',"
                    " 'checks': [{'name': '" HOSTILE "', 'expr': 'n > 0'}]},"
                    " {'name': '" HOSTILE "', 'type': 'String'}]}");
    struct buffer rows = {0};
    for (int i = 0; i < 60; i++)
        buffer_printf(&rows, "{\"n\": %d, \"%s\": \"%s\"}\n", i % 4, HOSTILE,
                      i % 4 ? "ok" : HOSTILE);
    test_write("rows.jsonl", arena_take_text(test_arena(), &rows));
    test_write("text", "\" onclick=\"x'<script>`|\n# h");
    struct outcome made = test_shell(
        "rm -f history.db; text=$(cat text); for n in 1 2; do dqview validate rows.jsonl"
        " --schema schema.json --asset \"$text\" --partition \"$text$n\"; done;"
        " dqview validate \"$text.csv\" --schema schema.json --asset \"$text\" --partition 3;"
        " dqview validate rows.jsonl --schema schema.json;"
        " dqview waive \"$text\" --from \"${text}1\" --to \"${text}1\" --by \"$text\""
        " --reason \"$text\xff\"");
    if (made.code != 0)
        fail_with(made.err, __FILE__, __LINE__);
}

static void assert_only_own_tags(const char *html)
{
    static const char own[] =
        " !DOCTYPE html head meta title style body div h1 h2 h3 p ul li table "
        "thead tr th td strong small br code span tt svg path ";
    for (const char *tag = html; (tag = strchr(tag, '<')); tag++) {
        const char *name = tag + 1 + (tag[1] == '/');
        assert_contains(own, test_printf(" %.*s ", (int)strcspn(name, " >"), name));
    }
}

static void hostile_text_stays_text_in_a_page(void)
{
    record_hostile_text();
    const char *html = report("--format html");
    assert_only_own_tags(html);
    assert_contains(html, "&#60;/td&#62;&#60;script&#62;x");
    assert_contains(html, "&#38;amp;|[a](b)\\|\\x1b[2J\\u202e");
    assert_contains(html, "title=\"&#34; onclick=&#34;x&#39;&#60;script&#62;`|\\x0a# h2: failed\"");
    assert_contains(html, "content=\"default-src 'none';");
    assert_lacks(html, "\" onclick");
    assert_lacks(html, "url(");
    assert_lacks(html, "href");
    assert_only_own_tags(report("\"$(cat text)\" --format html"));
    assert_lacks(every_format(), "\033");
    assert_lacks(every_format(), "\xff");
}

/* What is left of Markdown without its code spans. */
static const char *outside_code(const char *text)
{
    struct buffer left = {0};
    while (*text) {
        size_t fence = strspn(text, "`");
        if (fence == 0) {
            buffer_putc(&left, *text++);
            continue;
        }
        for (text += fence; strspn(text, "`") != fence; text += DQ_MAX(strspn(text, "`"), 1))
            assert_true(*text && *text != '\n' &&
                        (*text != '|' || (text[-1] == '\\' && text[-2] != '\\')));
        text += fence;
    }
    return arena_take_text(test_arena(), &left);
}

static void hostile_text_stays_within_code_spans_and_cells(void)
{
    record_hostile_text();
    const char *text = report("--format markdown");
    assert_contains(text, "[a](b)\\x5c\\|");
    for (const char *line = text; (line = strstr(line, "\n|")); line++) {
        const char *row = outside_code(test_printf("%.*s", (int)strcspn(line + 1, "\n"), line + 1));
        assert_lacks(row, "script");
        assert_lacks(row, "](");
    }
    assert_lacks(text, "\n# h");
}

static void write_people_schema(const char *mark)
{
    test_write_json(
        "people.json",
        test_printf(
            "{'name': 'people', 'extra_columns': 'keep', 'columns': ["
            "{'name': 'id', 'type': 'Int64', 'checks': ['min=0']}, %s],"
            " 'checks': [{'name': 'paid', 'expr': 'max(pay) < 5', 'observed': 'max(pay)'}]}",
            mark));
}

static void a_column_that_became_sensitive_later_is_withheld_from_earlier_runs(void)
{
    struct buffer rows = {0};
    buffer_puts(&rows, "id,email,pay,born_on,town\n");
    for (int i = 0; i < 60; i++)
        buffer_printf(&rows, "%d,%s,7654321,secret-day,Bonn\n", i % 4 ? i : -1,
                      i % 4 ? "x" : "secret@x");
    test_write("people.csv", arena_take_text(test_arena(), &rows));
    test_write("dates.csv", "id,email,pay,since\n1,x,1,03/04/1987\n");
    test_write("later.csv", "id,email,pay,since,born_in\n1,x,1,1987-04-13,y\n");
    write_people_schema("{'name': 'email'}, {'name': 'pay', 'type': 'Int64'},"
                        " {'name': 'user', 'parse': 'upper(email)'},"
                        " {'name': 'since', 'type': 'Date', 'required': false}");
    test_shell(
        "rm -f history.db; for n in 1 2; do dqview validate people.csv --schema people.json"
        " --partition p$n; done; dqview validate dates.csv --schema people.json --partition p3");
    static const char *const values[] = {"secret@x", "SECRET@X",  "secret-day",
                                         "7654321",  "7,654,321", "04/1987"};
    const char *before = every_format();
    for (size_t i = 0; i < DQ_COUNT(values); i++)
        assert_contains(before, values[i]);

    write_people_schema("{'name': 'email', 'sensitive': true},"
                        " {'name': 'pay', 'type': 'Int64', 'sensitive': true},"
                        " {'name': 'born', 'pattern': '^born', 'sensitive': true},"
                        " {'name': 'since', 'type': 'Date', 'sensitive': true}");
    assert_int_equal(
        test_shell("dqview validate later.csv --schema people.json --partition p4").code, 0);
    const char *after = every_format();
    for (size_t i = 0; i < DQ_COUNT(values); i++)
        assert_lacks(after, values[i]);
    assert_contains(after, "`(sensitive)`");
    assert_contains(after, "`Bonn`");
    assert_contains(after, "the message is withheld");
}

static void an_anomaly_is_no_pass_and_quotes_no_sensitive_value(void)
{
    feed_start(false);
    feed_deliver(0, 11, "if (p == 10 && origin == \"LGA\") origin = \"SFO\"");
    assert_contains(report("--format markdown"), "◆ No open incident, but not all is well");
    assert_contains(report("--format markdown"), "| Anomaly in `origin` | `··········◆·` | 1 |");
    assert_contains(strstr(report("--format markdown"), "## Open anom"), "SFO");
    test_write_json("marked.json",
                    "{'name': 'flights', 'columns': [{'name': 'origin', 'sensitive': true}]}");
    test_shell("dqview validate feed/%s.csv --schema marked.json --partition %s", feed_label(11),
               feed_label(11));
    const char *text = every_format();
    assert_contains(text, "the figures are withheld");
    assert_lacks(text, "SFO");
    assert_lacks(text, "LGA");
}

TESTS(TEST(the_shop_is_reported_without_its_data), TEST(lateness_is_an_incident_of_the_report),
      TEST(a_first_version_history_is_reported_and_left_alone),
      TEST(hostile_text_stays_text_in_a_page), TEST(hostile_text_stays_within_code_spans_and_cells),
      TEST(a_column_that_became_sensitive_later_is_withheld_from_earlier_runs),
      TEST(an_anomaly_is_no_pass_and_quotes_no_sensitive_value))
