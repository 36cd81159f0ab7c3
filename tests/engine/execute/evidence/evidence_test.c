#include "engine/execute/evidence/packed_rows.h"
#include "tests/support/runs.h"

static const char numbers_schema[] =
    "{'columns': [{'name': 'id', 'type': 'Int64', 'primary_key': true},"
    " {'name': 'n', 'type': 'Int64', 'checks': ['min=0']}]}";

/* Several files, so that there are several pieces. Every row but each tenth fails. */
static const char *write_numbers(const char *folder, int files, int rows_each)
{
    for (int file = 0; file < files; file++) {
        struct buffer csv = {0};
        buffer_puts(&csv, "id,n\n");
        for (int id = file * rows_each; id < (file + 1) * rows_each; id++)
            buffer_printf(&csv, "%d,%d\n", id, -(id % 10));
        test_write_bytes(test_printf("%s/part-%d.csv", folder, file), buffer_bytes(&csv));
        buffer_free(&csv);
    }
    return test_path(folder);
}

static void samples_are_uniform_and_ignore_the_threads(void)
{
    const char *folder = write_numbers("even", 4, 3000);
    struct run *one = test_validate(folder, numbers_schema, 1),
               *many = test_validate(folder, numbers_schema, 3);
    const struct rule_evidence *evidence = test_rule(one, "n|min")->evidence;
    assert_true(json_equal(evidence->rows, test_rule(many, "n|min")->evidence->rows));
    assert_int_equal(json_array_size(evidence->rows), 100);
    int in_quarter[4] = {0};
    int64_t last = -1;
    for (size_t i = 0; i < 100; i++) {
        const json_t *row = json_array_get(evidence->rows, i);
        int64_t id = json_integer_value(json_array_get(dq_json_member(row, "values"), 0));
        assert_true(id > last && id % 10 != 0);
        assert_int_equal(test_number(row, "line"), id % 3000 + 2);
        assert_contains(dq_json_text(dq_json_member(row, "file")),
                        test_printf("part-%d.csv", (int)(id / 3000)));
        in_quarter[id / 3000]++;
        last = id;
    }
    for (int i = 0; i < 4; i++)
        assert_in_range(in_quarter[i], 10, 40);
    assert_true(evidence->keys.count == 10800 && !evidence->keys.capped);
    run_free(one);
    run_free(many);
}

static void keys_are_capped_and_say_so(void)
{
    struct run *run = test_validate(write_numbers("large", 2, 60000), numbers_schema, 2);
    const struct rule_result *rule = test_rule(run, "n|min");
    assert_int_equal(rule->failed, 108000);
    assert_true(rule->evidence->keys.count == KEYS_KEPT_LIMIT && rule->evidence->keys.capped);
    run_free(run);
}

static const char *key_lines(const struct key_set *keys)
{
    struct buffer text = {0};
    key_set_pack(&text, keys);
    return arena_take_text(test_arena(), &text);
}

/* Each file makes more rules fail, so the limits fall at other times for each worker. */
static void many_rules_share_the_budgets_whatever_the_threads(void)
{
    enum { RULES = 400 };
    struct buffer checks = {0};
    for (int i = 0; i < RULES; i++)
        buffer_printf(&checks, ", {'expr': 'id < %d'}", 10 * i);
    const char *folder = write_numbers("shared", 4, 1000),
               *schema = test_printf("{'columns': [{'name': 'id', 'type': 'Int64', 'primary_key': "
                                     "true}, {'name': 'n', 'type': 'Int64'}], 'checks': [%s]}",
                                     arena_take_text(test_arena(), &checks) + 1);
    struct run *one = test_validate(folder, schema, 1), *many = test_validate(folder, schema, 3);
    const struct rule_evidence *most = test_rule(one, "check")->evidence,
                               *least = test_rule(one, "check__399")->evidence;
    assert_true(most->keys.capped && most->keys.count > 1000 && json_array_size(most->rows) > 10);
    assert_true(!least->keys.capped && least->keys.count == 10);
    assert_int_equal(json_array_size(least->rows), 10);
    for (size_t i = 0; i < one->n_rules; i++) {
        const struct rule_evidence *a = one->rules[i].evidence, *b = many->rules[i].evidence;
        if (one->rules[i].failed <= 0)
            continue;
        assert_true(json_equal(a->rows, b->rows) && a->keys.capped == b->keys.capped);
        assert_string_equal(key_lines(&a->keys), key_lines(&b->keys));
    }
    run_free(one);
    run_free(many);
}

static void past_the_budget_of_first_rows_a_rule_keeps_its_keys(void)
{
    enum { COLUMNS = 1250 }; /* with the key; 1,200 rows of them are the budget */
    struct buffer csv = {0}, columns = {0};
    for (int i = 1; i < COLUMNS; i++) {
        buffer_printf(&csv, ",c%d", i);
        buffer_printf(&columns, ", {'name': 'c%d', 'type': 'Int8'}", i);
    }
    buffer_puts(&csv, "\n7");
    for (int i = 1; i < COLUMNS; i++)
        buffer_putc(&csv, ',');
    struct run *run = test_validate(
        test_write("wide.csv", test_printf("id%s\n", arena_take_text(test_arena(), &csv))),
        test_printf("{'columns': [{'name': 'id', 'type': 'Int64', 'primary_key': true}%s]}",
                    arena_take_text(test_arena(), &columns)),
        1);
    assert_int_equal(json_array_size(test_rule(run, "c1200|nullability")->evidence->rows), 1);
    assert_ptr_equal(json_array_get(test_rule(run, "c1|nullability")->evidence->rows, 0),
                     json_array_get(test_rule(run, "c1200|nullability")->evidence->rows, 0));
    const struct rule_evidence *past = test_rule(run, "c1201|nullability")->evidence;
    assert_null(past->rows);
    assert_string_equal(key_lines(&past->keys), "7\n");
    assert_contains(dq_json_text(json_array_get(run->notes, 0)), "the last 49 of the failing");
    run_free(run);
}

static void the_profile_leaves_out_nulls_and_nan(void)
{
    const char *path = test_write(
        "profile.csv", "x,word,day\nnan,prefixed-b,2026-12-02\n-0.5,prefixed-a,\n,z,2026-11-30\n");
    struct run *run = test_validate(
        path,
        "{'columns': [{'name': 'x', 'type': 'Float64', 'nullable': true},"
        " {'name': 'word', 'type': 'String'}, {'name': 'day', 'type': 'Date', 'nullable': true}]}",
        1);
    assert_json(
        dq_json_member(arena_keep(test_arena(), run_to_json(run, RUN_WHOLE)), "columns"),
        "[{'name': 'x', 'type': 'Float64', 'nulls': 1, 'min': -0.5, 'max': -0.5},"
        " {'name': 'word', 'type': 'String', 'nulls': 0, 'min': 'prefixed-a', 'max': 'z'},"
        " {'name': 'day', 'type': 'Date', 'nulls': 1, 'min': '2026-11-30', 'max': '2026-12-02'}]");
    run_free(run);
}

static void rows_show_what_could_not_be_read_and_cut_long_text(void)
{
    const char *path =
        test_write("odd.csv", test_printf("n,note\nseven,%05000d\nseven,b\n3,c\n", 1));
    struct run *run = test_validate(
        path, "{'columns': [{'name': 'n', 'type': 'Int64'}, {'name': 'note', 'type': 'String'}]}",
        1);
    const struct rule_evidence *evidence = test_rule(run, "n|dtype")->evidence;
    const json_t *values = dq_json_member(json_array_get(evidence->rows, 0), "values");
    assert_json(json_array_get(values, 0), "{'unreadable': 'seven'}");
    assert_int_equal(dq_json_bytes(json_array_get(values, 1)).size,
                     LONGEST_KEPT_VALUE + strlen("…"));
    assert_json(evidence->values, "[{'value': {'unreadable': 'seven'}, 'share': 1.0}]");
    run_free(run);
}

static void absent_keys_of_every_type_are_gone(void)
{
    test_write_json("keys.json",
                    "{'columns': [{'name': 'a', 'type': 'String', 'primary_key': true},"
                    " {'name': 'b', 'type': 'Date', 'primary_key': true}, {'name': 'c', 'type': "
                    "'UInt64', 'primary_key': true},"
                    " {'name': 'd', 'type': 'String', 'primary_key': true, 'sensitive': true},"
                    " {'name': 'n', 'type': 'Int64', 'checks': ['min=0']}]}");
    const char *stays = "\"x,\"\"y\\\",2026-12-01,18446744073709551615,p",
               *leaves = "x,2026-12-01,1,p";
    test_write("keys.csv", test_printf("a,b,c,d,n\n%s,-1\n%s,-1\n", stays, leaves));
    assert_int_equal(test_shell("dqview validate keys.csv --schema keys.json").code, 1);
    test_write("keys.csv", test_printf("a,b,c,d,n\n%s,1\n", stays));
    assert_int_equal(test_shell("dqview revalidate keys").code, 0);
    json_t *diff = outcome_json(test_shell("dqview diff 1 2 --format json"));
    const json_t *fates = dq_json_member(test_rule_json(diff, "n|min"), "rows");
    assert_true(test_number(fates, "fixed") == 1 && test_number(fates, "gone") == 1);
}

static void sensitive_values_are_nowhere_in_a_run(void)
{
    const char *path =
        test_write("people.csv", "email,pin,age\nsecret@example.com,secret,-1\nsecret@example.com,"
                                 "918273,-2\nb@example.com,918273,-2\n");
    struct run *run = test_validate(
        path,
        "{'columns': [{'name': 'email', 'type': 'String', 'primary_key': true, 'sensitive': true},"
        " {'name': 'pin', 'type': 'Int64', 'sensitive': true, 'checks': ['max=5', {'rule': "
        "'column_max_between', 'min_value': 0, 'max_value': 1}]},"
        " {'name': 'age', 'type': 'Int64', 'checks': ['min=0']}]}",
        1);
    struct buffer all = {0};
    dq_json_write(&all, arena_keep(test_arena(), run_to_json(run, RUN_WHOLE)), DQ_JSON_COMPACT);
    for (size_t i = 0; i < run->n_rules; i++) {
        if (run->rules[i].evidence) {
            dq_json_write(&all, run->rules[i].evidence->rows, DQ_JSON_COMPACT);
            key_set_pack(&all, &run->rules[i].evidence->keys);
        }
    }
    const char *text = arena_take_text(test_arena(), &all);
    assert_contains(text, "{\"masked\":true},{\"masked\":true},-2]");
    assert_int_equal(test_rule(run, "age|min")->evidence->keys.count, 2);
    assert_lacks(text, "secret");
    assert_lacks(text, "example.com");
    assert_lacks(text, "918273");
    run_free(run);
}

TESTS(TEST(samples_are_uniform_and_ignore_the_threads), TEST(keys_are_capped_and_say_so),
      TEST(many_rules_share_the_budgets_whatever_the_threads),
      TEST(past_the_budget_of_first_rows_a_rule_keeps_its_keys),
      TEST(the_profile_leaves_out_nulls_and_nan),
      TEST(rows_show_what_could_not_be_read_and_cut_long_text),
      TEST(absent_keys_of_every_type_are_gone), TEST(sensitive_values_are_nowhere_in_a_run))
