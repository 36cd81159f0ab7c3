#include "engine/dialects/dialects.h"

#include "tests/support/schemas.h"

static const char *metadata(const char *type, const char *checks)
{
    return test_printf("{'name': 'S', 'description': null, 'checks': [], 'columns': [{'name': 'a',"
                       " 'type': '%s', 'nullable': true, 'primary_key': false, 'unique': false,"
                       " 'description': null, 'checks': [%s]}]}",
                       type, checks);
}

static const json_t *column_key(const char *document, const char *key)
{
    struct schema *schema = test_schema(document);
    json_t *value = json_deep_copy(json_object_get(schema->columns[0].written, key));
    schema_free(schema);
    return arena_keep(test_arena(), value);
}

static void null_is_any_type_in_metadata_alone(void)
{
    assert_json(column_key(metadata("Null", ""), "type"), "'Any'");
    assert_json(column_key(metadata("Struct({`Null`: List(Null), `b`: Null})", ""), "type"),
                "'Struct({`Null`: List(Any), `b`: Any})'");
    assert_json(column_key("{'columns': [{'name': 'a', 'type': 'Null'}]}", "type"), "'Null'");
}

static void a_bound_that_is_no_literal_is_skipped_unless_it_is_a_slip(void)
{
    const char *checks = "'check=[<function f at 0x1>]', 'min=Timestamp(`2024-01-02 03:00:00`)',"
                         " 'max=datetime.datetime(2024, 1, 2, tzinfo=<UTC>)'";
    assert_json(column_key(metadata("Datetime", checks), "checks"),
                "['check', 'min=`2024-01-02 03:00:00`',"
                " {'name': 'max', 'skip': 'the metadata does not spell its bound as a literal'}]");
    assert_contains(test_schema_mistake(metadata("Int64", "'min=zero'")), "a Python literal");
    assert_contains(test_schema_mistake(metadata("Int64", "7")), "a check is text or an object");
}

static void the_key_of_a_list_of_structs_is_not_guessed(void)
{
    const char *check = "'primary_key=False'";
    assert_json(column_key(metadata("List(Int8)", check), "checks"), "['primary_key=False']");
    assert_json(column_key(metadata("List(Struct({`k`: Int8, `v`: Int8}))", check), "checks"),
                "[{'name': 'primary_key',"
                " 'skip': 'the metadata does not say which fields are the key'}]");
}

TESTS(TEST(null_is_any_type_in_metadata_alone),
      TEST(a_bound_that_is_no_literal_is_skipped_unless_it_is_a_slip),
      TEST(the_key_of_a_list_of_structs_is_not_guessed))
