#include "engine/dialects/dialect.h"
#include "tests/support/support.h"

static json_t *parsed(const char *text)
{
    struct dq_error err;
    json_t *json = NULL;
    assert_ok(yaml_parse(bytes_of(text), &json, &err));
    return arena_keep(test_arena(), json);
}

static void assert_yaml_refused(const char *text, const char *words)
{
    struct dq_error err;
    json_t *json = NULL;
    assert_refused(yaml_parse(bytes_of(text), &json, &err), words);
    assert_null(json);
}

static void plain_scalars_take_their_type_and_quoted_ones_stay_text(void)
{
    assert_json(parsed("[yes, Off, ~, null, 'no', \"1\", y, 2024-03-01, 10:30, !!str 5, 1.2.3]"),
                "[true, false, null, null, 'no', '1', 'y', '2024-03-01', '10:30', '5', '1.2.3']");
    assert_json(parsed("a: \"gr\\xF6\\xDFer\"\nb: one\n  two\nc:\n"),
                "{'a': 'größer', 'b': 'one two', 'c': null}");
}

static void numbers_are_read_as_pyyaml_reads_them(void)
{
    assert_json(parsed("[-5, +1_000, 0x1F, 017, 0b11, 089, .5, -2., 1.0e+16, 1e5, !!float 1e5, .]"),
                "[-5, 1000, 31, 15, 3, '089', 0.5, -2.0, 1.0e+16, '1e5', 1.0e5, '.']");
    assert_json(parsed("[.inf, -.inf, 18446744073709551615, 0.10000000000000000000001]"),
                "[Infinity, -Infinity, 18446744073709551615, 0.10000000000000000000001]");
}

static void keys_are_text_as_written(void)
{
    assert_json(parsed("2024: 1\nno: 2\n1.50: 3"), "{'2024': 1, 'no': 2, '1.50': 3}");
}

static void a_set_is_an_array(void)
{
    assert_json(parsed("!!set {1: null, 'on': null}"), "[1, 'on']");
}

static void anchors_and_merge_keys_are_expanded(void)
{
    json_t *json = parsed("a: &a {x: 1, y: 2}\nb: &b {y: 3, z: 4}\n"
                          "c: {x: 9, <<: [*a, *b], z: 5}\nd: *a\ne: {'<<': 1}");
    assert_json(dq_json_member(json, "c"), "{'x': 9, 'y': 2, 'z': 5}");
    assert_json(dq_json_member(json, "d"), "{'x': 1, 'y': 2}");
    assert_json(dq_json_member(json, "e"), "{'<<': 1}");
}

static void a_byte_order_mark_and_crlf_change_nothing(void)
{
    assert_json(parsed("\xEF\xBB\xBF---\r\na:\r\n- 1\r\n"), "{'a': [1]}");
}

static void faults_name_their_place(void)
{
    assert_yaml_refused("a: 1\nb: [1, 2\n", "line 3, column 1");
    assert_yaml_refused("a: 1\na: 2", "line 2, column 1: duplicate key 'a'");
    assert_yaml_refused("a:\n\tb: 1", "line 2, column 1: YAML takes spaces here, not a tab");
    assert_yaml_refused("a: 1\nb: caf\xE9 au lait", "line 2, column 8");
    assert_yaml_refused("a: &a [*a]", "*a has no complete anchor");
    assert_yaml_refused("a: !!python/object:os.system {}", "is not supported");
    assert_yaml_refused("a: !!int five", "not what its tag");
    assert_yaml_refused("[1]: 2", "a key must be a single value");
    assert_yaml_refused("<<: 1", "<< takes a mapping");
    assert_yaml_refused("a: 1\n---\nb: 2", "a second YAML document");
    assert_yaml_refused("# nothing\n", "no YAML document");
}

static void nesting_is_limited_through_aliases_too(void)
{
    struct buffer dashes = {0}, chain = {0};
    buffer_puts(&chain, "a0: &a0 1\n");
    for (int i = 1; i <= DQ_JSON_DEPTH_LIMIT + 2; i++) {
        buffer_puts(&dashes, "- ");
        buffer_printf(&chain, "a%d: &a%d [*a%d]\n", i, i, i - 1);
    }
    assert_yaml_refused(arena_take_text(test_arena(), &dashes), "nested deeper");
    assert_yaml_refused(arena_take_text(test_arena(), &chain), "nested deeper");
}

static void aliases_cannot_grow_without_bound(void)
{
    struct buffer text = {0};
    buffer_puts(&text, "a0: &a0 ha\n");
    for (int i = 1; i < 60; i++)
        buffer_printf(&text, "a%d: &a%d [*a%d, *a%d]\n", i, i, i - 1, i - 1);
    assert_yaml_refused(arena_take_text(test_arena(), &text), "aliases repeat more than");
}

TESTS(TEST(plain_scalars_take_their_type_and_quoted_ones_stay_text),
      TEST(numbers_are_read_as_pyyaml_reads_them), TEST(keys_are_text_as_written),
      TEST(a_set_is_an_array), TEST(anchors_and_merge_keys_are_expanded),
      TEST(a_byte_order_mark_and_crlf_change_nothing), TEST(faults_name_their_place),
      TEST(nesting_is_limited_through_aliases_too), TEST(aliases_cannot_grow_without_bound))
