#include "engine/formats/parquet/writer.h"
#include "tests/support/frame.h"

static void check_repeats(const char *type, const char *values, const char *expected)
{
    struct frame *frame = frame_new();
    frame_column(frame, "k", type, values);
    frame_rule(frame, PRIMITIVE_KEY, NULL, "k");
    assert_string_equal(frame_failing(frame), expected);
    frame_free(frame);
}

static void keys_of_every_storage_compare_by_value(void)
{
    check_repeats("Int64", "[0, null, 1, -1, null, 2, 1]", "1 2 4 6");
    check_repeats("UInt64", "[18446744073709551615, 0, 1, 18446744073709551615]", "0 3");
    check_repeats("Float64", "[NaN, 0.0, 1, -0.0, NaN]", "0 1 3 4");
    check_repeats("Boolean", "[true, null, false, true]", "0 3");
    check_repeats("String", "['', null, 'a', 'A', '']", "0 4");
    check_repeats("String", "['\\u0000', null, 'a', 'a']", "2 3");
    check_repeats("List(Int64)", "[[1, 2], [], null, [1], [1, 2]]", "0 4");
    check_repeats("Int64", "[]", "");
}

static void composite_keys_keep_their_parts_apart(void)
{
    struct frame *frame = frame_new();
    frame_column(frame, "a", "String", "['ab', 'a', 'ab', null, null]");
    frame_column(frame, "b", "String", "['c', 'bc', 'c', 'x', 'y']");
    frame_rule(frame, PRIMITIVE_KEY, NULL, "ab");
    assert_string_equal(frame_failing(frame), "0 2");
    frame_free(frame);
}

static void the_first_or_last_copy_can_be_spared(void)
{
    struct frame *frame = frame_new();
    frame_column(frame, "k", "Int64", "[7, 1, 7, 2, 1, 3, 7]");
    struct rule *rule = frame_rule(frame, PRIMITIVE_KEY, NULL, "k");
    rule->spare = SPARE_FIRST;
    assert_string_equal(frame_failing(frame), "2 4 6");
    rule->spare = SPARE_LAST;
    assert_string_equal(frame_failing(frame), "0 1 2");
    rule->filter = frame_expr(frame, "row_number() < 6");
    assert_string_equal(frame_failing(frame), "0 1");
    frame_free(frame);
}

static struct rule *refer(struct frame *frame, const char *columns, const char *path)
{
    static const char *const names[] = {"id", "region"};
    struct rule *rule = frame_rule(frame, PRIMITIVE_FOREIGN_KEY, NULL, columns);
    rule->parent.path = path;
    rule->parent.columns = names;
    return rule;
}

static void orphans_fail_and_null_keys_pass(void)
{
    const char *parent = test_write("parent.csv", "id,region\n1,eu\n2,us\n,eu\n1000,eu\n2,us\n");
    struct frame *frame = frame_new();
    frame_column(frame, "k", "Int8", "[1, 2, null, 3, 2, 0]");
    frame_column(frame, "r", "String", "['eu', 'eu', 'xx', null, 'us', 'eu']");
    refer(frame, "k", parent);
    assert_string_equal(frame_failing(frame), "3 5");
    assert_int_equal(frame_result(frame)->tested, 5);
    refer(frame, "kr", parent);
    assert_string_equal(frame_failing(frame), "1 5");
    json_t *lookups =
        json_object_get(frame_run(frame, (struct execute_options){0})->extra, "lookups");
    assert_int_equal(json_array_size(lookups), 2);
    json_t *second = json_array_get(lookups, 1);
    assert_json(json_object_get(second, "rule"), "'r1'");
    assert_json(json_object_get(second, "size"), "37");
    assert_string_equal(dq_json_text(json_object_get(second, "path")), parent);
    assert_int_equal(strlen(dq_json_text(json_object_get(second, "hash"))), 32);
    frame_free(frame);
}

/* The child's failing rows, against a parent in Parquet, which keeps its own type. */
static const char *orphans(const char *child_type, const char *children, const char *parent_type,
                           const char *parents)
{
    struct dq_error err;
    struct frame *frame = frame_new();
    struct field column = {"id", frame_column(frame, "p", parent_type, parents)->type};
    struct parquet_writer *writer = NULL;
    assert_ok(parquet_writer_open(NULL, test_path("parent.parquet"), (struct audience){0}, &column,
                                  1, &writer, &err));
    assert_ok(parquet_writer_add(writer, frame->vectors, frame->end_row, &err));
    assert_ok(parquet_writer_commit(writer, &err));
    parquet_writer_close(writer);
    frame = frame_new();
    frame_column(frame, "k", child_type, children);
    refer(frame, "k", test_path("parent.parquet"));
    const char *failing = frame_failing(frame);
    frame_free(frame);
    return failing;
}

static void a_parent_of_another_type_is_compared_by_value(void)
{
    assert_string_equal(orphans("Int8", "[1, 44]", "Int64", "[1, 300]"), "1");
    assert_string_equal(orphans("Int64", "[-1, 2]", "UInt64", "[18446744073709551615, 2]"), "0");
    assert_string_equal(orphans("Int64", "[1, 2]", "Float64", "[1.5, 2.0, NaN]"), "0");
    assert_string_equal(orphans("Decimal(6, 1)", "[1.2, 3.0]", "Decimal(9, 3)", "[1.249, 3]"), "0");
    assert_string_equal(orphans("Date", "['2026-01-01', '2026-01-02']", "Datetime('ms')",
                                "['2026-01-01T00:00:00', '2026-01-02T12:00:00']"),
                        "1");
    assert_string_equal(orphans("Enum(['a', 'b'])", "['a', 'b']", "String", "['b', 'c']"), "0");
    assert_contains(orphans("Int64", "[1]", "String", "['1']"), "cannot be compared");
}

static void an_unusable_parent_fails_its_rule_with_the_reason(void)
{
    struct frame *frame = frame_new();
    frame_column(frame, "k", "Int64", "[1]");
    refer(frame, "k", test_path("absent.csv"));
    assert_int_equal(frame_result(frame)->status, RULE_FAILED);
    assert_contains(frame_result(frame)->reason, "absent.csv");
    refer(frame, "k", test_write("other.csv", "code,name\n1,a\n"));
    assert_contains(frame_result(frame)->reason, "other.csv has no column 'id'");
    frame_free(frame);
}

TESTS(TEST(keys_of_every_storage_compare_by_value), TEST(composite_keys_keep_their_parts_apart),
      TEST(the_first_or_last_copy_can_be_spared), TEST(orphans_fail_and_null_keys_pass),
      TEST(a_parent_of_another_type_is_compared_by_value),
      TEST(an_unusable_parent_fails_its_rule_with_the_reason))
