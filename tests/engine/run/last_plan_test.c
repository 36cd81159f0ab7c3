#include "engine/run/last_plan.h"

#include "engine/dialects/dialects.h"
#include "tests/support/support.h"

/* Whether the plans of two sources, whose column has these types, share their expression. */
static bool is_reused(const char *expression, enum type_id first, enum type_id second)
{
    struct dq_error err;
    struct schema *schema = NULL;
    struct last_plan last = {0};
    struct plan *plan = NULL;
    const json_t *document = test_json(test_printf(
        "{'columns': [{'name': 'n', 'nullable': true}], 'checks': [{'name': 'c', 'expr': '%s'}]}",
        expression));
    struct source_column column = {.name = "n", .type.id = first};
    struct source source = {.columns = &column, .n_columns = 1};
    assert_ok(schema_from_json(document, "native", NULL, &schema, &err));
    assert_ok(last_plan_build(&last, schema, &source, &(struct plan_options){0}, &plan, &err));
    plan->columns[0].kept = false;
    plan_free(plan);
    if (last.plan)
        last.plan->rules[0].mostly = 0.5; /* which shows in a copy */
    column.type.id = second;
    assert_ok(last_plan_build(&last, schema, &source, &(struct plan_options){0}, &plan, &err));
    assert_true(plan->source == &source && plan->columns[0].kept);
    assert_int_equal(plan->columns[0].type.id, second);
    bool is_copy = plan->rules[0].mostly < 1;
    plan_free(plan);
    last_plan_free(&last);
    schema_free(schema);
    return is_copy;
}

static void a_plan_serves_the_same_columns_again(void)
{
    assert_true(is_reused("n > 0", TYPE_INT64, TYPE_INT64));
    assert_false(is_reused("n > 0", TYPE_INT64, TYPE_FLOAT64));
}

static void each_run_has_its_own_time(void)
{
    const char *const clocks[] = {"NOW ()", "today()", "CURRENT_DATE", "current_timestamp"};
    for (size_t i = 0; i < DQ_COUNT(clocks); i++)
        assert_false(is_reused(test_printf("n < year(%s)", clocks[i]), TYPE_INT64, TYPE_INT64));
    assert_false(is_reused("max(n - year(now())) < 0", TYPE_INT64, TYPE_INT64));
}

TESTS(TEST(a_plan_serves_the_same_columns_again), TEST(each_run_has_its_own_time))
