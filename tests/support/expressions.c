#include "tests/support/expressions.h"

#include "engine/expr/cast.h"
#include "model/schema/type.h"

struct vector test_vector(const char *type, const char *values)
{
    struct dq_error err;
    struct vector list;
    struct type *list_type = ARENA_NEW(test_arena(), struct type, 1);
    assert_non_null(list_type);
    assert_ok(type_parse(test_arena(), test_printf("List(%s)", type), list_type, &err));
    assert_ok(cast_constant(test_arena(), test_json(values), list_type, 1, &list, &err));
    return list.children[0];
}

const char *vector_text(const struct vector *vector)
{
    struct buffer text = {0};
    buffer_putc(&text, '[');
    for (size_t i = 0; i < vector->length; i++) {
        buffer_puts(&text, i ? "," : "");
        vector_write_json(&text, vector, i);
    }
    buffer_putc(&text, ']');
    for (size_t i = 0; i < text.size; i++)
        text.data[i] = text.data[i] == '"' ? '\'' : text.data[i];
    return arena_take_text(test_arena(), &text);
}

struct test_table test_table(const struct test_column *columns)
{
    size_t count = 0;
    while (columns[count].name)
        count++;
    struct field *fields = ARENA_NEW(test_arena(), struct field, count);
    struct vector *vectors = ARENA_NEW(test_arena(), struct vector, count);
    assert_true(fields && vectors);
    for (size_t i = 0; i < count; i++) {
        vectors[i] = test_vector(columns[i].type, columns[i].values);
        fields[i] = (struct field){columns[i].name, *vectors[i].type};
    }
    return (struct test_table){{.columns = fields, .n_columns = count},
                               {.rows = count ? vectors->length : 1, .columns = vectors}};
}

const char *test_evaluate(const struct test_table *table, const char *expression)
{
    struct dq_error err;
    struct expr *expr = NULL;
    struct vector result;
    struct evaluator *evaluator = evaluator_new();
    dq_status rc = expr_compile(expression, &table->scope, &expr, &err);
    if (rc == DQ_OK)
        rc = expr_evaluate(expr, &table->input, evaluator, &result, &err);
    const char *text = rc == DQ_OK ? vector_text(&result) : test_printf("error: %s", err.message);
    evaluator_free(evaluator);
    expr_free(expr);
    return text;
}
