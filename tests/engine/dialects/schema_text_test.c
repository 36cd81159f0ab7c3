#include "engine/dialects/schema_text.h"

#include "tests/support/support.h"

static void a_rule_is_found_in_each_dialect(void)
{
    static const char native[] = "{\"columns\": [\n"
                                 "\t{\"name\": \"a\", \"checks\": [\"min=0\"]},\n"
                                 "\t{\"name\": \"b\",\n"
                                 "\t \"checks\": [\"max=1\",\n"
                                 "\t   {\"rule\": \"min\", \"value\": 1},\n"
                                 "\t   \"min=2\"]}],\n"
                                 " \"checks\": [\n"
                                 "  {\"name\": \"whole\", \"expr\": \"a < b\"}]}";
    static const char pandera[] = "columns:\n  a:\n    checks:\n      less_than: 1\n"
                                  "  b:\n    checks:\n      less_than: 2\n";
    static const char gx[] = "{\"expectations\": [\n"
                             " {\"type\": \"expect_x\", \"kwargs\": {\"column\": \"a\"}},\n"
                             " {\"kwargs\": {\"column\": \"b\"},\n  \"type\": \"expect_x\"}]}";
    static const struct {
        const char *text, *rule;
        size_t line;
    } cases[] = {
        {native, "a|min", 2},
        {native, "b|min", 5},
        {native, "b|min__1", 6},
        {native, "b|nullability", 3},
        {native, "b|", 3},
        {native, "a|max", 2},
        {native, "whole", 8},
        {native, "c|min", 0},
        {pandera, "a|less_than", 4},
        {pandera, "b|less_than", 7},
        {gx, "a|expect_x", 2},
        {gx, "b|expect_x", 4},
        {"{\"columns\": [", "a|min", 0},
        {"", "", 0},
    };
    for (size_t i = 0; i < DQ_COUNT(cases); i++)
        assert_int_equal(schema_text_find(bytes_of(cases[i].text), cases[i].rule), cases[i].line);
}

static void a_check_is_added_and_the_layout_kept(void)
{
    static const char *const cases[][2] = {
        {"{}", "{\"checks\": [{\"expr\": \"a\"}]}"},
        {"{\"checks\": [ ]}", "{\"checks\": [{\"expr\": \"a\"} ]}"},
        {"{\"checks\": [\"x\"]}", "{\"checks\": [\"x\", {\"expr\": \"a\"}]}"},
        {"{\r\n\t\"checks\": [\r\n\t\t\"]\\\"\"\r\n\t]}",
         "{\r\n\t\"checks\": [\r\n\t\t\"]\\\"\",\r\n\t\t{\"expr\": \"a\"}\r\n\t]}"},
        {"{\n  \"name\": \"checks\", \"columns\": [{\"checks\": []}]\n}\n",
         "{\n  \"name\": \"checks\", \"columns\": [{\"checks\": []}],\n  \"checks\": [{\"expr\": "
         "\"a\"}]\n}\n"},
        {"{\"checks\": null, \"name\": \"n\"}",
         "{\"checks\": [{\"expr\": \"a\"}], \"name\": \"n\"}"},
    };
    for (size_t i = 0; i < DQ_COUNT(cases); i++) {
        struct buffer text = {0};
        schema_text_add_checks(&text, bytes_of(cases[i][0]), test_json("[{'expr': 'a'}]"));
        assert_string_equal(arena_take_text(test_arena(), &text), cases[i][1]);
    }
}

TESTS(TEST(a_rule_is_found_in_each_dialect), TEST(a_check_is_added_and_the_layout_kept))
