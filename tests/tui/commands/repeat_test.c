/* The command that a Markdown report prints repeats its run. Each test runs that command. */
#include "tests/support/reading.h"
#include "tests/support/runs.h"

static void start(void)
{
    test_write_json("orders.json",
                    "{'columns': [{'name': 'id', 'type': 'Int64', 'primary_key': true},"
                    " {'name': 'amount', 'type': 'Int64',"
                    "  'checks': [{'rule': 'min', 'value': 0, 'tags': ['team:pay']}]},"
                    " {'name': 'kind', 'type': 'String'}]}");
    test_shell("rm -f history.db");
}

/* From another folder, so that a relative path would not do. */
static struct outcome run_printed_command(void)
{
    static const char heading[] = "## To check a fix\n\n`";
    const char *report = test_shell("dqview show 1 --format markdown").out;
    assert_contains(report, heading);
    const char *command = strstr(report, heading) + strlen(heading);
    test_write("repeat.sh",
               test_printf("%.*s --format json\n", (int)strcspn(command, "`"), command));
    return test_shell("mkdir -p elsewhere; cd elsewhere; sh ../repeat.sh");
}

static void assert_repeats(struct outcome first)
{
    static const char *const keys[] = {"asset", "partition", "status", "partial",
                                       "rows",  "rules",     "source", "report"};
    assert_int_equal(first.code, 1);
    json_t *recorded = outcome_json(test_shell("dqview show 1 --format json"));
    struct outcome again = run_printed_command();
    assert_int_equal(again.code, 1);
    for (size_t i = 0; i < DQ_COUNT(keys); i++)
        assert_true(json_equal(json_object_get(recorded, keys[i]),
                               json_object_get(outcome_json(again), keys[i])));
}

static void a_project_s_filters_are_repeated_and_repaired_data_passes(void)
{
    start();
    test_write_json(
        "dqview.json",
        "{'assets': [{'name': 'paid', 'source': 'in/{partition}.csv',"
        " 'schema': 'orders.json', 'store': 'out/{partition}.parquet',"
        " 'where': 'kind <> `test`', 'keep_latest': {'key': ['id'], 'by': 'amount'}}]}");
    test_write("in/p1.csv", "id,amount,kind\n1,5,a\n1,6,a\n2,-5,test\n3,-7,a\n");
    assert_repeats(test_shell("dqview materialize"));
    test_write("in/p1.csv", "id,amount,kind\n1,5,a\n1,6,a\n2,-5,test\n3,7,a\n");
    struct outcome repaired = run_printed_command();
    assert_int_equal(repaired.code, 0);
    assert_int_equal(test_number(outcome_json(repaired), "rows"), 2);
}

static void quotes_tabs_and_line_breaks_survive_the_page(void)
{
    start();
    test_write("it's $HOME.txt", "id\tamount\tkind\n1\t-5\tcaf\xE9\n2\t-6\ta\\b\n3\t-7\tc\n");
    test_write("where", "kind <> 'a\\b'\n  and id < 3");
    assert_repeats(test_shell("dqview validate it*.txt --schema orders.json --asset '$(id)' "
                              "--partition 'a b' --delimiter '\t' --encoding latin1 --cast "
                              "--dialect native --where \"$(cat where)\""));
    assert_int_equal(test_number(outcome_json(run_printed_command()), "rows"), 1);
    assert_contains(test_shell("dqview revalidate '$(id)'").out, "left out 2 rows by where");
}

static void a_query_and_tags_are_repeated(void)
{
    start();
    write_database("shop.db", "CREATE TABLE a (id, amount, kind); CREATE TABLE b (x);"
                              "INSERT INTO a VALUES (1, -1, 'a'), (1, -2, 'b'), (2, -3, 'c')");
    assert_repeats(test_shell("dqview validate shop.db --schema orders.json --query "
                              "'SELECT * FROM a WHERE id = 1' --tag team:pay --tag-mode all"));
}

static void a_wrong_option_is_named_as_its_flag(void)
{
    static const char *const cases[][2] = {
        {"--keep-latest id", "--keep-latest takes a JSON object, not 'id'"},
        {"--keep-latest '{\"key\": [\"id\"]}'", "keep_latest: the key 'by' is missing"},
        {"--table a --query 'SELECT 1'", "--table and --query contradict each other"},
        {"--delimiter ab", "--delimiter takes one ASCII character"},
        {"--where 'amont > 0'", "amount"},
    };
    start();
    test_write("orders.csv", "id,amount,kind\n1,5,a\n");
    for (size_t i = 0; i < DQ_COUNT(cases); i++) {
        struct outcome outcome =
            test_shell("dqview validate orders.csv --schema orders.json %s", cases[i][0]);
        assert_int_equal(outcome.code, 2);
        assert_contains(outcome.err, cases[i][1]);
    }
}

TESTS(TEST(a_project_s_filters_are_repeated_and_repaired_data_passes),
      TEST(quotes_tabs_and_line_breaks_survive_the_page), TEST(a_query_and_tags_are_repeated),
      TEST(a_wrong_option_is_named_as_its_flag))
