/* An input is an expression over FUZZ_TABLE or, after a slash, a regex in every dialect. */
#include "engine/dialects/dialects.h"
#include "engine/expr/regex.h"
#include "engine/rules/hints.h"
#include "engine/sources/location.h"
#include "model/base/encodings.h"
#include "tests/fuzz/targets.h"

struct table {
    struct source_request request;
    struct arena arena;
    struct source *source;
    struct cursor *cursor;
    struct batch batch;
    struct expr_scope scope;
};

static dq_status open_table(struct table *table, struct dq_error *err)
{
    static const char *const path = FUZZ_TABLE;
    table->request =
        (struct source_request){.location = {.paths = &path, .n_paths = 1}, .threads = 1};
    DQ_TRY(schema_hints(&table->arena, fuzz_table_schema(), &table->request, err));
    DQ_TRY(source_open(&table->request, &table->source, err));
    const struct source *source = table->source;
    bool *wanted = ARENA_NEW(&table->arena, bool, source->n_columns);
    struct field *fields = ARENA_NEW(&table->arena, struct field, source->n_columns);
    for (size_t i = 0; i < source->n_columns; i++) {
        wanted[i] = true;
        fields[i] =
            (struct field){.name = source->columns[i].name, .type = source->columns[i].type};
    }
    table->scope = (struct expr_scope){.columns = fields, .n_columns = source->n_columns};
    DQ_TRY(source->ops->open_cursor(source, wanted, &table->cursor, err));
    DQ_TRY(source->ops->seek(table->cursor, 0, err));
    return source->ops->next(table->cursor, &table->batch, err);
}

static void evaluate(const struct expr *expr, const struct batch *batch)
{
    struct dq_error err = {0};
    struct evaluator *evaluator = evaluator_new();
    struct expr_input input = {.rows = batch->rows, .columns = batch->columns};
    struct vector result;
    if (fuzz_accepted(expr_evaluate(expr, &input, evaluator, &result, &err), &err)) {
        fuzz_require(result.length == batch->rows, "there is a result for each row");
        fuzz_read_vector(&result);
    }
    evaluator_free(evaluator);
}

/* Only a whole validation works out aggregates. */
static void validate_as_check(const char *text)
{
    json_t *schema = json_copy(fuzz_table_schema()->document);
    json_object_set_new(schema, "checks",
                        json_pack("[{s:s, s:s} {s:s, s:s, s:[s]}]", "name", "whole", "expr", text,
                                  "name", "grouped", "expr", text, "group_by", "ok"));
    run_free(fuzz_validate(FUZZ_TABLE, schema));
    json_decref(schema);
}

static bool try_expression(const char *text, bool thorough)
{
    static struct table table;
    struct dq_error err = {0};
    if (!table.source)
        fuzz_require(open_table(&table, &err) == DQ_OK, err.message);
    struct buffer normal = {0};
    expr_normalise(&normal, text);
    buffer_free(&normal);

    struct expr *expr = NULL;
    if (!fuzz_accepted(expr_compile(text, &table.scope, &expr, &err), &err))
        return false;
    const struct expr_aggregate *aggregates = NULL;
    if (expr_aggregates(expr, &aggregates) == 0)
        evaluate(expr, &table.batch);
    else if (thorough)
        validate_as_check(text);
    expr_free(expr);
    return true;
}

/* Our automaton answers regex_test where it can, and PCRE2 always answers regex_find. */
static bool try_regex(struct bytes pattern, enum regex_dialect dialect, enum regex_anchor anchor)
{
    static const char *const texts[] = {"", "a", "ab12", "Straße 5\n", "x@y.de", " \t", "日本語_٣"};
    struct dq_error err = {0};
    struct regex *regex = NULL;
    if (!fuzz_accepted(regex_compile(pattern, dialect, anchor, &regex, &err), &err))
        return false;
    struct regex_matcher *matcher = regex_matcher_new();
    for (size_t i = 0; i < DQ_COUNT(texts); i++) {
        struct bytes text = bytes_of(texts[i]), groups[REGEX_GROUPS];
        uint8_t matches = 0;
        if (regex_test(regex, matcher, &text, NULL, 1, &matches, &err) == DQ_OK &&
            regex_find(regex, matcher, text, 0, groups, &err) == DQ_OK)
            fuzz_require(matches == (groups[0].data != NULL), "testing and finding agree");
    }
    regex_matcher_free(matcher);
    regex_free(regex);
    return true;
}

bool fuzz_expression(struct fuzz_input input)
{
    /* Expressions come out of JSON, so they are UTF-8. */
    if (utf8_valid_prefix(input.bytes) < input.bytes.size)
        return false;
    struct buffer text = {0};
    buffer_append(&text, input.bytes.data, input.bytes.size);
    bool accepted = false;
    if (buffer_text(&text)[0] == '/') {
        struct bytes pattern = {input.bytes.data + 1, input.bytes.size - 1};
        for (enum regex_dialect dialect = REGEX_RUST; dialect <= REGEX_PCRE; dialect++)
            accepted |= try_regex(pattern, dialect, (dialect + pattern.size) % (REGEX_WHOLE + 1));
    } else {
        accepted = try_expression(buffer_text(&text), input.thorough);
    }
    buffer_free(&text);
    return accepted;
}
