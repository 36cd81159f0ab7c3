#include "model/watch/layout.h"

#include "model/watch/anomaly.h"
#include "model/watch/detectors.h"

/* In a text file, whether a column's numbers have fractions today is no change of type. */
static bool is_retyped(const struct column_measures *was, const struct column_measures *now)
{
    if (!*was->type || !*now->type)
        return false;
    if (!was->is_guessed && !now->is_guessed)
        return strcmp(was->type, now->type) != 0;
    return was->sampled > 0 && now->sampled > 0 && was->kind != now->kind;
}

static bool has_layout_of(const struct measures *was, const struct measures *now)
{
    for (size_t i = 0; i < now->n_columns; i++) {
        const struct column_measures *column = measures_column(was, now->columns[i].name);
        if (!column || is_retyped(column, &now->columns[i]))
            return false;
    }
    return was->n_columns == now->n_columns;
}

static json_t *type_to_json(const struct column_measures *column)
{
    return dq_json_from_text(column ? column->type : NULL);
}

/* Either column may be NULL. */
static dq_status report(const struct column_measures *was, const struct column_measures *now,
                        json_t *anomalies, struct dq_error *err)
{
    struct buffer words = {0};
    if (was && now)
        buffer_printf(&words, "the type is %s (usually %s)", now->type, was->type);
    else
        buffer_puts(&words, now ? "a new column" : "the column is gone");
    json_t *anomaly = anomaly_new((now ? now : was)->name,
                                  !was   ? "new_column"
                                  : !now ? "lost_column"
                                         : "type",
                                  type_to_json(now), type_to_json(was), buffer_text(&words));
    bool failed = words.failed;
    buffer_free(&words);
    DQ_TRY(dq_json_push(anomalies, anomaly, err));
    return failed ? dq_no_memory(err) : DQ_OK;
}

static dq_status report_changes(const struct measures *was, struct measures *now, json_t *anomalies,
                                struct dq_error *err)
{
    for (size_t i = 0; i < was->n_columns; i++) {
        if (!measures_column(now, was->columns[i].name))
            DQ_TRY(report(&was->columns[i], NULL, anomalies, err));
    }
    for (size_t i = 0; i < now->n_columns; i++) {
        const struct column_measures *column = measures_column(was, now->columns[i].name);
        now->columns[i].is_retyped = column && is_retyped(column, &now->columns[i]);
        if (!column || now->columns[i].is_retyped)
            DQ_TRY(report(column, &now->columns[i], anomalies, err));
    }
    return DQ_OK;
}

dq_status layout_judge(const struct baseline *baseline, struct measures *now, json_t *anomalies,
                       struct dq_error *err)
{
    enum { FEWEST_KNOWN = 3 };
    const struct measures *last = NULL;
    size_t known = 0, alike = 0;
    for (size_t i = baseline->count; i-- > 0;) {
        const struct measures *earlier = baseline->earlier[i].measures;
        if (!earlier->is_whole)
            continue;
        known++;
        if (earlier->ratings[RATING_OF_LAYOUT].state == RATING_REPORTED)
            alike += !last && has_layout_of(earlier, now);
        else if (!last)
            last = earlier;
    }
    if (!last || known < FEWEST_KNOWN || has_layout_of(last, now))
        return DQ_OK;
    size_t before = json_array_size(anomalies);
    now->ratings[RATING_OF_LAYOUT].state = alike >= STEP_AFTER ? RATING_LASTING : RATING_REPORTED;
    if (alike < STEP_AFTER)
        DQ_TRY(report_changes(last, now, anomalies, err));
    for (size_t i = before; alike == STEP_AFTER - 1 && i < json_array_size(anomalies); i++)
        DQ_TRY(dq_json_put(json_array_get(anomalies, i), "lasting", json_true(), err));
    return DQ_OK;
}
