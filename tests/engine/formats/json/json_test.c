#include "engine/formats/json/scanner.h"
#include "tests/support/reading.h"

static struct table_read json_file(const char *text, const char *hints)
{
    return read_file(test_write_json("data.json", text), hints);
}

static void every_layout_gives_the_same_rows(void)
{
    static const char *const files[] = {
        "{'a':1,'b':null}\n{'a':2,'b':'é\\n😀'}\n",
        "\xEF\xBB\xBF{'a': 1}\r\n\r\n {'b': '\\u00e9\\n\\ud83d\\ude00', '\\u0061': 2}",
        "{'a':1}\r{'a':2,'b':'é\\n😀'}\r",
        "{\n 'a': 1\n}\n{\n 'a': 2,\n 'b': 'é\\n😀'\n}\n",
        " [\n {'a': 1},\n {'a': 2, 'b': 'é\\n😀'}\n]\n",
    };
    for (size_t i = 0; i < DQ_COUNT(files); i++) {
        assert_rows(json_file(files[i], "a Int64; b String"), "[[1, null], [2, 'é\\n😀']]");
        assert_rows(read_file(test_write_json("nameless", files[i]), ""),
                    "[[1, null], [2, 'é\\n😀']]");
    }
    assert_json(json_file(files[1], "").places, "[1, 3]");
    assert_json(json_file(files[4], "").places, "[1, 2]");
}

static void values_are_read_as_the_declared_type(void)
{
    assert_rows(json_file("{'a':9007199254740993}{'a':'12'}{'a':2.0}{'a':true}{'a':'NA'}{'a':[1]}",
                          "a Int64"),
                "[[9007199254740993], [12], [2], [{'unreadable': 'true'}], [{'unreadable': 'NA'}],"
                " [{'unreadable': '[1]'}]]");
    assert_rows(json_file("{'a':1.50}{'a':''}{'a':{}}", "a String"),
                "[['1.50'], [''], [{'unreadable': '{}'}]]");
    assert_rows(json_file("{'a':1.250}{'a':'0,5'}{'a':-Infinity}", "a Float64"),
                "[[1.25], [0.5], [-Infinity]]");
}

static void types_are_inferred_from_all_records(void)
{
    struct table_read read =
        json_file("{'n':1,'code':'12','tags':[],'at':{'x':1},'odd':1}\n"
                  "{'n':0.5,'tags':['a'],'at':{'y':[true]},'odd':[1],'day':'2024-03-13'}",
                  "");
    assert_string_equal(read.columns,
                        "n Float64; code String; tags List(String); at Struct({'x': Int64, "
                        "'y': List(Boolean)}); odd String; day Date");
    assert_json(json_array_get(read.rows, 1),
                "[0.5, null, ['a'], {'x': null, 'y': [true]}, '[1]', '2024-03-13']");
}

static void an_empty_array_lacks_no_column(void)
{
    assert_rows(json_file("[]", "a Int8"), "[]");
    assert_string_equal(json_file("[]", "a Int8").columns, "a Int8");
    assert_string_equal(json_file("[{'b': 1}]", "a Int8").columns, "b Int64");
}

static void damage_names_its_line_and_cause(void)
{
    static const char *const faults[][2] = {
        {" \n", "the file is empty"},
        {"{'a':1}\n{'a':", "line 2: invalid JSON: the file ends too soon"},
        {"{'a':1}\n{'a':1\n{'a':2}\n", "line 2: invalid JSON: ',' or '}' was expected"},
        {"{'a':1},\n{'a':2}\n", "line 1: invalid JSON: a comma"},
        {"{'a':1}\n7\n", "line 2: invalid JSON: a row was expected"},
        {"{'a':1}\n{'a':1,'a':2}\n", "line 2: a row has the key 'a' twice"},
        {"{'a':1}\n{'a':'K\xF6ln'}\n", "line 2: the text is not UTF-8"},
        {"[{'a':1},\n{'a':2}\n", "the file ends too soon"},
        {"[{'a':1},\n]", "line 2: invalid JSON: a comma"},
        {"[{'a':1}\n{'a':2}]", "line 2: invalid JSON: ',' or ']' was expected"},
        {"[{'a':1}]\n[{'a':2}]", "line 2: invalid JSON: text follows the array"},
        {"[{'a':1},\n{'a':\n[1,]}]", "line 3: invalid JSON: a value was expected"},
    };
    for (size_t i = 0; i < DQ_COUNT(faults); i++)
        assert_contains(json_file(faults[i][0], "").error, faults[i][1]);
    char deep[1000] = "{'a':";
    memset(deep + strlen(deep), '[', 900);
    assert_contains(json_file(deep, "").error, "nested more than 128 deep");
}

static void large_files_are_read_in_pieces(void)
{
    enum { ROWS = 5000 };
    for (int as_array = 0; as_array < 2; as_array++) {
        struct buffer text = {0};
        buffer_puts(&text, as_array ? "[" : "");
        for (int row = 0; row < ROWS; row++)
            buffer_printf(&text, "{\"a\":%d,\"b\":\"\\\"%*s\"}%s\r\n", row, row % 1000, "",
                          as_array ? "," : "");
        const char *start = arena_take_text(test_arena(), &text), *end = as_array ? "]" : "";
        struct table_read read =
            read_text("data.json", test_printf("%s{\"c\":1}%s", start, end), "");
        assert_true(read.n_pieces > 1);
        assert_string_equal(read.columns, "a Int64; b String; c Int64");
        assert_int_equal(json_array_size(read.rows), ROWS + 1);
        for (size_t row = 0; row < ROWS; row++) {
            json_t *values = json_array_get(read.rows, row);
            assert_int_equal(json_integer_value(json_array_get(values, 0)), row);
            assert_int_equal(json_string_length(json_array_get(values, 1)), 1 + row % 1000);
            assert_int_equal(json_integer_value(json_array_get(read.places, row)), row + 1);
        }
        read = read_text("data.json", test_printf("%s{\"c\":?}%s", start, end), "");
        assert_contains(read.error, "line 5001: invalid JSON");
    }
}

static void assert_same_members(const struct object_scanner *scanner, const json_t *object)
{
    struct dq_error err;
    const struct record_member *members = (const struct record_member *)scanner->members.data;
    assert_int_equal(scanner->members.size / sizeof *members, json_object_size(object));
    for (size_t i = 0; i < json_object_size(object); i++) {
        struct bytes key = unescape_string(members[i].key);
        json_t *value = NULL;
        if (members[i].kind == CELL_STRING)
            value = dq_json_from_bytes(unescape_string(members[i].value));
        else
            assert_ok(dq_json_parse(members[i].value, &value, &err));
        assert_true(json_equal(value, json_object_getn(object, key.data, key.size)));
        json_decref(value);
    }
}

static void the_scanner_agrees_with_jansson(void)
{
    const char *sample = "{\"id\": -10.5e+3, \"n\\tx\":\"a\\\"\\u00e9\\ud83d\\ude00 long enough\", "
                         "\"list\":[0,{\"key\":null},[]],\"flag\":false,\"last\":NaN}";
    const char *bytes = "{}[]\",:\\u0d9-+.eE \n\x01x";
    struct object_scanner scanner = {0};
    uint64_t seed = 4;
    size_t size = strlen(sample), accepted = 0;
    for (int round = 0; round < 20000; round++) {
        char text[200] = "";
        memcpy(text, sample, size + 1);
        for (int change = round % 3; change > 0; change--)
            text[1 + test_random(&seed) % (size - 1)] = bytes[test_random(&seed) % strlen(bytes)];
        struct dq_error err;
        json_t *object = NULL;
        bool parses = dq_json_parse(bytes_of(text), &object, &err) == DQ_OK;
        scanner.at = text;
        bool scans = scan_object(&scanner);
        scan_whitespace(&scanner);
        if (parses != (scans && !*scanner.at))
            fail_with(text, __FILE__, __LINE__);
        if (parses && ++accepted)
            assert_same_members(&scanner, object);
        json_decref(object);
    }
    assert_true(accepted > 8000);
    buffer_free(&scanner.members);
}

TESTS(TEST(every_layout_gives_the_same_rows), TEST(values_are_read_as_the_declared_type),
      TEST(types_are_inferred_from_all_records), TEST(an_empty_array_lacks_no_column),
      TEST(damage_names_its_line_and_cause), TEST(large_files_are_read_in_pieces),
      TEST(the_scanner_agrees_with_jansson))
