#include "tests/support/frame.h"

static struct frame *numbers(void)
{
    struct frame *frame = frame_new();
    frame_column(frame, "a", "Int64", "[1, -2, null, 4, -5, 6, -7]");
    frame_column(frame, "s", "String", "['1', 'x', null, '4', '5', '', '-7']");
    return frame;
}

static struct run *run_plainly(struct frame *frame)
{
    return frame_run(frame, (struct execute_options){0});
}

static void a_null_result_is_neither_tested_nor_failed(void)
{
    struct frame *frame = numbers();
    struct rule *rule = frame_rule(frame, PRIMITIVE_ROW, "a > 0", "");
    assert_string_equal(frame_failing(frame), "1 4 6");
    assert_int_equal(frame_result(frame)->tested, 6);
    assert_int_equal(frame_result(frame)->status, RULE_FAILED);
    rule->filter = frame_expr(frame, "s != 'x'");
    assert_string_equal(frame_failing(frame), "4 6");
    assert_int_equal(frame_result(frame)->tested, 5);
    frame_rule(frame, PRIMITIVE_ROW, "NULL", "");
    assert_int_equal(frame_result(frame)->tested, 0);
    assert_int_equal(frame_result(frame)->status, RULE_PASSED);
    frame_free(frame);
}

static void failed_rows_are_those_that_break_a_failed_rule(void)
{
    struct frame *frame = numbers();
    struct rule *negative = frame_rule(frame, PRIMITIVE_ROW, "a > 0", "");
    struct rule *even = frame_rule(frame, PRIMITIVE_ROW, "a % 2 = 1", "");
    struct rule *small = frame_rule(frame, PRIMITIVE_ROW, "a < 6", "");
    assert_int_equal(run_plainly(frame)->failed_rows, 5);
    negative->mostly = 0.5;
    even->mostly = 0.51;
    struct run *run = run_plainly(frame);
    assert_int_equal(run->rules[0].status, RULE_PASSED);
    assert_int_equal(run->rules[0].failed, 3);
    assert_int_equal(run->rules[1].status, RULE_FAILED);
    assert_int_equal(run->failed_rows, 3);
    even->warns = true;
    assert_int_equal(run_plainly(frame)->failed_rows, 1);
    small->warns = true;
    run = run_plainly(frame);
    assert_int_equal(run->rules[2].status, RULE_WARNED);
    assert_int_equal(run->failed_rows, 0);
    assert_int_equal(run->rows, 7);
    frame_free(frame);
}

static dq_status list_kept(void *context, const struct judged_batch *judged, struct dq_error *err)
{
    for (size_t row = 0; row < judged->batch->rows; row++) {
        if (judged->dropped && judged->dropped[row])
            continue;
        vector_write_json(context, &judged->batch->columns[judged->batch->n_columns - 1], row);
        buffer_putc(context, ' ');
    }
    return buffer_status(context, err);
}

/* The last column as a store would see it. */
static const char *stored(struct frame *frame)
{
    struct buffer text = {0};
    frame_run(frame, (struct execute_options){.threads = 7, .visit = list_kept, .context = &text});
    return arena_take_text(test_arena(), &text);
}

static void dropped_rows_are_counted_once_and_shown_to_the_visitor(void)
{
    struct frame *frame = numbers();
    frame_rule(frame, PRIMITIVE_ROW, "a > 0", "")->drops = true;
    frame_rule(frame, PRIMITIVE_ROW, "s NOT IN ('x', '')", "")->drops = true;
    struct run *run = run_plainly(frame);
    assert_int_equal(run->rules[0].status, RULE_WARNED);
    assert_int_equal(run->failed_rows, 0);
    assert_json(run->extra, "{'dropped_rows': 4}");
    assert_string_equal(stored(frame), "\"1\" null \"4\" ");
    frame_free(frame);
}

static void columns_are_parsed_cast_and_filled(void)
{
    struct frame *frame = numbers();
    struct shaped_column *text = &frame->plan.columns[1];
    const struct expr *doubled = frame_expr(frame, "s || s");
    text->type = *frame_type("Int8");
    text->fill = test_json("9");
    assert_string_equal(stored(frame), "1 null 9 4 5 null -7 ");
    text->parse = doubled;
    assert_string_equal(stored(frame), "11 null 9 44 55 null null ");
    frame_rule(frame, PRIMITIVE_CAST, NULL, "s");
    assert_string_equal(frame_failing(frame), "1 5 6");
    text->parse = NULL;
    text->fill = NULL;
    text->null_fails = true;
    assert_string_equal(frame_failing(frame), "1 2 5");
    text->fill = test_json("9");
    text->source = NO_COLUMN;
    assert_string_equal(stored(frame), "9 9 9 9 9 9 9 ");
    frame_free(frame);
}

static void nan_can_be_null_and_lists_can_be_filled(void)
{
    struct frame *frame = frame_new();
    struct shaped_column *reals = frame_column(frame, "r", "Float64", "[1.0, NaN, null]");
    assert_string_equal(stored(frame), "1.0 \"NaN\" null ");
    reals->nan_is_null = true;
    reals->fill = test_json("2");
    assert_string_equal(stored(frame), "1.0 2.0 2.0 ");
    reals->type = *frame_type("Int64");
    assert_string_equal(stored(frame), "1 2 2 ");
    frame_column(frame, "l", "List(String)", "[['a'], null, []]")->fill = test_json("['b', 'c']");
    assert_string_equal(stored(frame), "[\"a\"] [\"b\",\"c\"] [] ");
    frame_free(frame);
}

static void a_failed_cast_hides_its_row_or_only_its_value(void)
{
    struct frame *frame = numbers();
    frame->plan.columns[1].type = *frame_type("Int64");
    frame_rule(frame, PRIMITIVE_CAST, NULL, "s");
    frame_rule(frame, PRIMITIVE_ROW, "s IS NOT NULL", "");
    assert_string_equal(frame_failing(frame), "2");
    frame_rule(frame, PRIMITIVE_KEY, NULL, "s");
    assert_string_equal(frame_failing(frame), "");
    frame->plan.failed_cast_hides_row = true;
    assert_string_equal(frame_failing(frame), "2"); /* the hidden rows are nulls like it */
    frame_rule(frame, PRIMITIVE_ROW, "a > 0", "");
    assert_string_equal(frame_failing(frame), "4 6");
    frame->plan.failed_cast_hides_row = false;
    assert_string_equal(frame_failing(frame), "1 4 6");
    frame_free(frame);
}

static void a_rule_that_cannot_be_judged_fails_alone(void)
{
    struct frame *frame = numbers();
    struct rule *strict = frame_rule(frame, PRIMITIVE_ROW, "CAST(s AS INTEGER) < 9", "");
    frame_rule(frame, PRIMITIVE_ROW, "a > 0", "");
    struct run *run = run_plainly(frame);
    assert_int_equal(run->rules[0].status, RULE_FAILED);
    assert_int_equal(run->rules[0].failed, COUNT_UNKNOWN);
    assert_non_null(run->rules[0].reason);
    assert_int_equal(run->rules[1].failed, 3);
    strict->filter = frame_expr(frame, "s NOT IN ('x', '')");
    assert_int_equal(run_plainly(frame)->rules[0].status, RULE_PASSED);
    frame_free(frame);
}

static void settled_rules_stand_and_depth_schema_reads_nothing(void)
{
    struct frame *frame = numbers();
    frame_rule(frame, PRIMITIVE_SETTLED, NULL, "")->result.status = RULE_FAILED;
    frame_rule(frame, PRIMITIVE_ROW, "a > 0", "");
    frame->plan.reads_rows = false;
    struct run *run = run_plainly(frame);
    assert_int_equal(run->rules[0].status, RULE_FAILED);
    assert_int_equal(run->rules[1].status, RULE_SKIPPED);
    assert_int_equal(run->failed_rows, COUNT_UNKNOWN);
    assert_int_equal(frame->times_read[0], 0);
    frame_free(frame);
}

static void each_pass_reads_only_the_columns_that_it_needs(void)
{
    struct frame *frame = numbers();
    frame_column(frame, "x", "Int64", "[1, 2, 3, 4, 5, 6, 7]")->kept = false;
    frame_rule(frame, PRIMITIVE_KEY, NULL, "a");
    frame_run(frame, (struct execute_options){.threads = 1});
    assert_int_equal(frame->times_read[0], 2);
    assert_int_equal(frame->times_read[1], 1);
    assert_int_equal(frame->times_read[2], 0);
    frame_free(frame);
}

static void rows_are_numbered_across_pieces(void)
{
    struct frame *frame = numbers();
    frame_rule(frame, PRIMITIVE_ROW, "row_number() % 4 != 0", "");
    assert_string_equal(frame_failing(frame), "0 4");
    frame_column(frame, "g", "String", "['p', 'q', 'p', 'q', 'r', 'q', 'r']");
    frame_rule(frame, PRIMITIVE_ROW, "row_number() = max(row_number())", "g");
    assert_string_equal(frame_failing(frame), "0 1 3 4");
    frame_free(frame);
}

static void order_carries_over_batches_pieces_and_nulls(void)
{
    struct frame *frame = frame_new();
    frame_column(frame, "a", "Int64", "[1, 3, 2, null, null, null, 1, 1, null, 5, 4]");
    struct rule *rule = frame_rule(frame, PRIMITIVE_ORDER, NULL, "a");
    assert_string_equal(frame_failing(frame), "2 6 10");
    assert_int_equal(frame_result(frame)->tested, 7);
    rule->strict = true;
    assert_string_equal(frame_failing(frame), "2 6 7 10");
    rule->descending = true;
    assert_string_equal(frame_failing(frame), "1 7 9");
    rule->filter = frame_expr(frame, "a != 1");
    assert_string_equal(frame_failing(frame), "9");
    frame_column(frame, "s", "String", "['', 'b', 'c', 'b', 'bb', 'd', 'a', 'e', 'f', 'g', 'g']");
    frame_rule(frame, PRIMITIVE_ORDER, NULL, "s");
    assert_string_equal(frame_failing(frame), "3 6");
    frame_free(frame);
}

static dq_status cancel(void *progress, const struct judged_batch *judged, struct dq_error *err)
{
    (void)judged, (void)err;
    ((struct progress *)progress)->cancel = true;
    return DQ_OK;
}

static void progress_is_reported_and_cancel_stops_within_a_batch(void)
{
    struct dq_error err;
    struct frame *frame = numbers();
    frame_rule(frame, PRIMITIVE_KEY, NULL, "a");
    struct progress whole = {0}, stopped = {0};
    frame_run(frame, (struct execute_options){.progress = &whole});
    assert_int_equal(whole.rows, 7);
    assert_int_equal(whole.total, 6);
    assert_int_equal(whole.done, 6);
    struct execute_options options = {.progress = &stopped, .visit = cancel, .context = &stopped};
    assert_int_equal(
        execute(&frame->plan, frame_source(frame), &options, frame_new_run(frame), &err),
        DQ_CANCELLED);
    assert_int_equal(stopped.rows, 2);
    frame_free(frame);
}

static dq_status lengthen(void *frame, const struct judged_batch *judged, struct dq_error *err)
{
    (void)judged, (void)err;
    ((struct frame *)frame)->end_row = 6;
    return DQ_OK;
}

static void a_source_that_grows_between_passes_is_an_error(void)
{
    struct dq_error err;
    struct frame *frame = numbers();
    frame_rule(frame, PRIMITIVE_KEY, NULL, "a");
    frame->end_row = 4;
    struct execute_options options = {.visit = lengthen, .context = frame};
    assert_refused(execute(&frame->plan, frame_source(frame), &options, frame_new_run(frame), &err),
                   "the source changed while it was read");
    frame_free(frame);
}

enum { VISITORS = 3, MANY_ROWS = 600 };

struct relay {
    struct buffer held[VISITORS], all;
    size_t failing_piece;
};

static dq_status relay_rows(void *context, const struct judged_batch *judged, struct dq_error *err)
{
    struct relay *relay = context;
    struct buffer *held = &relay->held[judged->worker];
    if (judged->piece >= relay->failing_piece)
        return dq_fail(err, "piece %zu", judged->piece);
    if (judged->batch->rows > 0)
        return list_kept(held, judged, err);
    DQ_TRY(turn_await(judged->turn, err));
    buffer_append(&relay->all, held->data, held->size);
    buffer_free(held);
    return DQ_OK;
}

static void several_visitors_hand_over_in_order_until_one_fails(void)
{
    struct dq_error err;
    int64_t values[MANY_ROWS];
    for (int64_t i = 0; i < MANY_ROWS; i++)
        values[i] = i;
    struct frame *frame = frame_new();
    frame_vector(frame, "a",
                 (struct vector){.type = frame_type("Int64"), .length = MANY_ROWS, .ints = values});
    frame_rule(frame, PRIMITIVE_ROW, "a % 5 > 0", "")->drops = true;
    struct relay relay = {.failing_piece = SIZE_MAX};
    struct execute_options options = {
        .threads = 7, .visit = relay_rows, .context = &relay, .visitors = VISITORS};
    frame_run(frame, options);
    assert_string_equal(arena_take_text(test_arena(), &relay.all), stored(frame));
    relay = (struct relay){.failing_piece = 100};
    assert_refused(execute(&frame->plan, frame_source(frame), &options, frame_new_run(frame), &err),
                   "piece 100");
    assert_string_equal(strrchr(buffer_text(&relay.all), '2'), "299 ");
    buffer_free(&relay.all);
    frame_free(frame);
}

TESTS(TEST(a_null_result_is_neither_tested_nor_failed),
      TEST(failed_rows_are_those_that_break_a_failed_rule),
      TEST(dropped_rows_are_counted_once_and_shown_to_the_visitor),
      TEST(columns_are_parsed_cast_and_filled), TEST(nan_can_be_null_and_lists_can_be_filled),
      TEST(a_failed_cast_hides_its_row_or_only_its_value),
      TEST(a_rule_that_cannot_be_judged_fails_alone),
      TEST(settled_rules_stand_and_depth_schema_reads_nothing),
      TEST(each_pass_reads_only_the_columns_that_it_needs), TEST(rows_are_numbered_across_pieces),
      TEST(order_carries_over_batches_pieces_and_nulls),
      TEST(progress_is_reported_and_cancel_stops_within_a_batch),
      TEST(a_source_that_grows_between_passes_is_an_error),
      TEST(several_visitors_hand_over_in_order_until_one_fails))
