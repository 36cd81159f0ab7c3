#include "tests/support/orders.h"

static const char *folder;

struct outcome in_folder(const char *command)
{
    return test_shell("cd %s && %s", folder, command);
}

struct outcome dqview(const char *arguments)
{
    return in_folder(test_printf("dqview %s", arguments));
}

json_t *json_of(const char *arguments)
{
    return outcome_json(dqview(test_printf("%s --format json", arguments)));
}

void orders_file(const char *name, const char *json)
{
    test_write_json(test_printf("%s/%s", folder, name), json);
}

void orders_schema(const char *key, const char *checks)
{
    orders_file(
        "orders.json",
        test_printf("{'columns': [{'name': 'id', 'type': 'Int64', 'primary_key': %s},"
                    "{'name': 'amount', 'type': 'Int64', 'nullable': true, 'checks': [%s]}]}",
                    key, checks));
}

void orders_start(const char *name)
{
    folder = name;
    orders_schema("true", "'min=0'");
}

void orders_data(const char *partition, const char *rows)
{
    char *text = arena_printf(test_arena(), "id,amount %s ", rows);
    for (char *space = text; (space = strchr(space, ' '));)
        *space = '\n';
    test_write(test_printf("%s/%s.csv", folder, partition), text);
}

int validate_with(const char *partition, const char *rows, const char *options)
{
    orders_data(partition, rows);
    return dqview(test_printf("validate %s.csv --schema orders.json --partition %s %s", partition,
                              partition, options))
        .code;
}

int deliver(const char *partition, const char *rows)
{
    return validate_with(partition, rows, "");
}

const char *change_between(int before, int after)
{
    return dq_json_text(dq_json_member(
        test_rule_json(json_of(test_printf("diff %d %d", before, after)), RULE), "change"));
}

const char *kinds_under(const char *arguments, const char *key)
{
    struct outcome outcome = dqview(test_printf("%s --format json", arguments));
    json_t *items = dq_json_member(outcome_json(outcome), key);
    struct buffer text = {0};
    for (size_t i = 0; i < json_array_size(items); i++)
        buffer_printf(&text, "%s%s", i ? " " : "",
                      dq_json_text(dq_json_member(json_array_get(items, i), "kind")));
    assert_int_equal(outcome.code, json_array_size(items) > 0);
    return arena_take_text(test_arena(), &text);
}
