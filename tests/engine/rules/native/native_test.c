#include "engine/rules/hints.h"
#include "tests/support/schemas.h"

struct mistake {
    const char *json, *message;
};

static void assert_mistakes(const char *frame, const struct mistake *mistakes, size_t count)
{
    const char *hole = strchr(frame, '@');
    for (size_t i = 0; i < count; i++) {
        const char *json =
            test_printf("%.*s%s%s", (int)(hole - frame), frame, mistakes[i].json, hole + 1);
        assert_contains(test_schema_mistake(json), mistakes[i].message);
    }
}

static void mistakes_in_the_schemas_keys(void)
{
    static const struct mistake mistakes[] = {
        {"[]", "a schema is an object"},
        {"{}", "needs 'columns' or 'checks'"},
        {"{'colums': []}", "unknown key 'colums'; did you mean 'columns'?"},
        {"{'columns': [], 'cast': 'yes'}", "'cast' must be true or false"},
        {"{'columns': [], 'extra_columns': 'fial'}", "did you mean 'fail'?"},
        {"{'columns': [], 'nan_is_null': 1}", "'nan_is_null' must be"},
        {"{'columns': [{'name': 'a'}, {'name': 'a'}]}", "column 'a': it is declared twice"},
        {"{'columns': [{'name': 'a'}, {'type': 'Int8'}]}", "column 2: the key 'name' is missing"},
        {"{'checks': [{'sql': 'SELEC a FROM data'}]}", "syntax error"},
        {"{'checks': [{'expr': 'sum(a) > 0', 'mostly': 0.9}]}",
         "'mostly' needs a rule that tests rows"},
        {"{'checks': [{'sql': 'SELECT 1', 'mostly': 0.9}]}",
         "'mostly' needs a rule that tests rows"},
        {"{'columns': [], 'rule_packs': ['gone.json']}", "gone.json"},
    };
    assert_mistakes("@", mistakes, DQ_COUNT(mistakes));
}

static void mistakes_in_a_column(void)
{
    static const struct mistake mistakes[] = {
        {"'nulable': true", "column 'a': unknown key 'nulable'; did you mean 'nullable'?"},
        {"'type': 'Strng'", "column 'a': unknown type 'Strng'; did you mean 'String'?"},
        {"'type': 'List(Datetime(`us`, `Europe/Berln`))'",
         "column 'a': unknown time zone 'Europe/Berln'"},
        {"'type': []", "'type' must be text"},
        {"'nullable': true, 'primary_key': true", "a primary key cannot be nullable"},
        {"'type': 'Int8', 'default': 'x'", "column 'a': default: "},
        {"'parse': 'trim('", "column 'a': parse: "},
        {"'parse': 'max(b)'", "cannot hold an aggregate"},
        {"'pattern': '('", "column 'a': "},
        {"'type': 'Date', 'format': '%Q'", "%Q"},
        {"'index': -1", "'index' must be"},
        {"'type': 'Int8', 'inner': {}", "'inner' is for a List"},
        {"'type': 'List(Int8)', 'inner': {'type': 'String'}", "inner: its type String is not"},
        {"'type': 'List', 'inner': {'default': 1}", "inner: unknown key 'default'"},
        {"'type': 'Struct({`lat`: Int8})', 'fields': [{'name': 'lot'}]", "did you mean 'lat'?"},
        {"'type': 'List', 'inner': {'type': 'Int8', 'checks': ['min=`x`']}", "check 'inner_min'"},
    };
    assert_mistakes("{'columns': [{'name': 'a', @}]}", mistakes, DQ_COUNT(mistakes));
}

static void mistakes_in_a_columns_check(void)
{
    static const struct mistake mistakes[] = {
        {"'mn=0'", "column 'n': check 'mn': unknown rule 'mn'; did you mean 'min'?"},
        {"'min=`six`'", "column 'n': check 'min': >= 'six': "},
        {"'min=six'", "text needs quotes"},
        {"'min'", "the parameter 'value' is missing"},
        {"'min=[1]'", "'value' must be a single value"},
        {"'max=nan'", "it cannot be NaN"},
        {"'nan=1'", "the rule takes no value"},
        {"'regex=`a`'", "the rule is for text columns, not Int64"},
        {"7", "check 1: a check is text or an object"},
        {"{'rule': 'value_betwen'}", "did you mean 'value_between'?"},
        {"{'rule': 'value_between', 'min_value': 1, 'max_valu': 2}", "did you mean 'max_value'?"},
        {"{'rule': 'max_null_count', 'max_count': -1}", "'max_count' must be at least 0"},
        {"{'rule': 'max_null_count', 'max_count': 1.5}", "must be a whole number"},
        {"{'rule': 'max_null_percentage', 'max_percentage': 101}", "must be at most 100"},
        {"{'rule': 'unique', 'spare': 'all'}", "must be one of ['first', 'last']"},
        {"{'rule': 'nan', 'expr': 'TRUE'}", "only one of"},
        {"{'rule': 'nan', 'severity': 'warning'}", "did you mean 'warn'?"},
        {"{'rule': 'nan', 'mostly': 95}", "'mostly' must be from 0 to 1"},
        {"{'rule': 'nan', 'tags': ['team']}", "the tag 'team' is not written key:value"},
        {"{'rule': 'nan', 'where': 'n + 1'}", "where: expected a condition"},
        {"{'rule': 'nan', 'where': 'n > avg(n)'}", "where: it cannot hold an aggregate"},
        {"{'rule': 'unique', 'group_by': []}", "for tests of values"},
        {"{'name': 'dtype', 'expr': 'n > 0'}", "belongs to a structure rule"},
        {"{'severity': 'warn'}", "needs one of 'rule', 'expr' and 'sql'"},
    };
    assert_mistakes("{'columns': [{'name': 'n', 'type': 'Int64', 'checks': [@]}]}", mistakes,
                    DQ_COUNT(mistakes));
}

static void mistakes_in_a_check_of_the_frame(void)
{
    static const struct mistake mistakes[] = {
        {"{'name': 'r', 'expr': 'amout > 0'}", "did you mean 'amount'?"},
        {"{'name': 'r', 'expr': 'amount >'}", "check 'r': "},
        {"{'name': 'r', 'expr': 'amount'}", "expected a condition, but the expression gives Int64"},
        {"{'expr': 'count(*) > 1', 'group_by': ['amunt']}", "did you mean 'amount'?"},
        {"{'rule': 'min', 'value': 0}", "the rule is for a column"},
        {"{'rule': 'min', 'value': 0, 'column': 'mount'}", "did you mean 'amount'?"},
        {"{'rule': 'unique'}", "the rule needs its columns"},
        {"{'name': 'q', 'sql': 'SELECT nope FROM data'}", "nope"},
        {"{'name': 'q', 'sql': 'DELETE FROM data'}", "check 'q': "},
        {"{'rule': 'foreign_key', 'columns': ['amount'], 'references': {'sorce': 'p.csv'}}",
         "references: unknown key 'sorce'; did you mean 'source'?"},
        {"{'rule': 'foreign_key', 'columns': ['amount'],"
         " 'references': {'source': 'p.csv', 'columns': ['a', 'b']}}",
         "has 1 columns but references 2"},
    };
    assert_mistakes("{'columns': [{'name': 'amount', 'type': 'Int64'}], 'checks': [@]}", mistakes,
                    DQ_COUNT(mistakes));
}

static void a_mistake_in_a_file_names_the_file(void)
{
    struct dq_error err;
    struct schema *schema = NULL;
    assert_refused(
        schema_load(test_write("broken.json", "{\n\"columns\": [,]}"), NULL, &schema, &err),
        "broken.json: line 2");
    const char *path = test_write_json("typo.json", "{'columns': [{'name': 'a', 'type': 'Int'}]}");
    assert_refused(schema_load(path, NULL, &schema, &err), "typo.json: column 'a': unknown type");
    assert_refused(schema_load(path, "nativ", &schema, &err), "did you mean 'native'?");
}

static void checks_are_listed_in_order_with_their_words(void)
{
    struct schema *schema = test_schema(
        "{'columns': [{'name': 'a', 'type': 'List(Int8)', 'unique': true, 'checks': "
        "['max_length=2',"
        "  {'rule': 'max_length', 'length': 1, 'mostly': 0.95, 'where': 'a  IS NOT NULL'}],"
        "  'inner': {'nullable': true, 'checks': ['is_in=[1,2,3,4,5,6,7,8,9,10]']}}]}");
    static const char *const expected[][2] = {
        {"a|nullability", "not null"},
        {"a|unique", "unique"},
        {"a|max_length", "length <= 2"},
        {"a|max_length__1", "length <= 1 where a IS NOT NULL in 95% of rows"},
        {"a|inner_is_in", "each element in [1, 2, 3, 4, 5, 6, 7, 8 and 2 more]"},
    };
    assert_int_equal(schema->columns[0].n_checks, DQ_COUNT(expected));
    for (size_t i = 0; i < DQ_COUNT(expected); i++) {
        assert_string_equal(schema->columns[0].checks[i].id, expected[i][0]);
        assert_string_equal(schema->columns[0].checks[i].expects, expected[i][1]);
    }
    schema_free(schema);
}

static json_t *metadata_of(const json_t *document)
{
    struct dq_error err;
    struct schema *schema = NULL;
    json_t *metadata = NULL;
    assert_ok(schema_from_json(document, NULL, NULL, &schema, &err));
    assert_ok(schema_metadata(schema, &metadata, &err));
    schema_free(schema);
    return arena_keep(test_arena(), metadata);
}

static void metadata_is_dataframelys_and_is_itself_a_schema(void)
{
    json_t *metadata = metadata_of(test_json(
        "{'name': 'S', 'columns': ["
        " {'name': 'id', 'type': 'Int64', 'primary_key': true, 'description': 'Id', 'checks': ["
        "   {'name': 'check__odd', 'expr': 'id % 2 = 1'}, {'rule': 'min', 'value': 0},"
        "   {'rule': 'value_between', 'min_value': 1, 'max_value': 9}]},"
        " {'name': 'l', 'type': 'List', 'nullable': true,"
        "  'inner': {'type': 'String', 'checks': ['regex=`^a`']}}],"
        " 'checks': [{'name': 'few', 'expr': 'count(*) < 9'}]}"));
    assert_json(
        metadata,
        "{'dataframely/schema': {'name': 'S', 'description': null, 'checks': ['few'], 'columns': ["
        " {'name': 'id', 'type': 'Int64', 'nullable': false, 'primary_key': true, 'unique': false,"
        "  'description': 'Id', 'checks': ['check__odd', 'min=0',"
        "  'value_between={`min_value`: 1, `max_value`: 9}']},"
        " {'name': 'l', 'type': 'List(String)', 'nullable': true, 'primary_key': false,"
        "  'unique': false, 'description': null,"
        "  'checks': ['inner_nullability', 'inner_regex=`^a`']}]}}");
    assert_true(json_equal(metadata_of(metadata), metadata));
}

static void a_parsed_column_is_read_as_text_if_its_expression_wants_text(void)
{
    struct dq_error err;
    struct source_request request = {0};
    struct schema *schema = test_schema(
        "{'columns': [{'name': 'a', 'type': 'Int64', 'parse': 'trim(a, `$`)'},"
        " {'name': 'b', 'type': 'Int64', 'parse': 'abs(b)'}, {'name': 'q', 'pattern': 'q'}]}");
    assert_ok(schema_hints(test_arena(), schema, &request, &err));
    assert_int_equal(request.n_hints, 2);
    assert_int_equal(request.hints[0].type.id, TYPE_STRING);
    assert_int_equal(request.hints[1].type.id, TYPE_INT64);
    schema_free(schema);
}

TESTS(TEST(mistakes_in_the_schemas_keys), TEST(mistakes_in_a_column),
      TEST(mistakes_in_a_columns_check), TEST(mistakes_in_a_check_of_the_frame),
      TEST(a_mistake_in_a_file_names_the_file), TEST(checks_are_listed_in_order_with_their_words),
      TEST(metadata_is_dataframelys_and_is_itself_a_schema),
      TEST(a_parsed_column_is_read_as_text_if_its_expression_wants_text))
