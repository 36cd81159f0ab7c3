/* A value, or a shape of text, that is new, gone, or much commoner or rarer than usual. */
#include <math.h>

#include "model/watch/detectors.h"

struct search {
    const struct track *track;
    bool of_shapes;
    struct detection *out;
    const struct common_value *arrival; /* the commonest value that no usual partition had */
};

/* NULL where the column was not measured, or held another kind of value. */
static const struct column_measures *earlier_column(const struct search *search, size_t position)
{
    const struct column_measures *column = search->track->columns[position];
    return column && column->sampled > 0 && column->kind == search->track->column->kind ? column
                                                                                        : NULL;
}

static const struct common_list *list_of(const struct search *search,
                                         const struct column_measures *column)
{
    return search->of_shapes ? &column->shapes : &column->values;
}

/* A value that has left a list has not vanished: it is anywhere under the cutoff. */
static struct reading share_in(const struct search *search, const struct column_measures *column,
                               uint32_t hash)
{
    if (!column)
        return exactly(NAN);
    const struct common_list *list = list_of(search, column);
    const struct common_value *value = common_find(list, hash);
    return value ? exactly((double)value->count / column->sampled)
                 : (struct reading){0, (double)list->cutoff / column->sampled};
}

/* A value that every usual partition had cannot be missing by chance, once it is common enough. */
static struct surprise probe_absence(const struct search *search, const struct probe *probe)
{
    enum { FEW_NUMBERS = 12 }; /* more are no categories, and their commonest come and go */
    const struct track *track = search->track;
    double sum = 0, squares = 0;
    size_t count = 0;
    for (size_t i = 0; i < track->n_usual && probe->now.high == 0; i++) {
        const struct column_measures *column = earlier_column(search, track->usual[i]);
        double expected = probe->earlier[track->usual[i]].low * track->independent;
        if (!column)
            continue;
        if (expected == 0 || (column->kind == VALUES_NUMBER && column->distinct > FEW_NUMBERS))
            return (struct surprise){0};
        sum += sqrt(expected);
        squares += expected;
        count++;
    }
    if (count == 0)
        return (struct surprise){0};
    double mean = sum / (double)count,
           spread = sqrt(fmax(squares / (double)count - mean * mean, 0));
    double allowed = (5 + 10 / (double)count) * fmax(spread, 0.33);
    /* Of values as rare as this there are many, and each has its quiet days. */
    allowed = fmax(allowed, sqrt(fmax(4, 0.005 * track->independent)));
    size_t gone_before = 0;
    for (size_t i = 0; i < track->n_streak; i++)
        gone_before += probe->earlier[track->streak[i]].high == 0;
    return (struct surprise){.deviation =
                                 -scale_apply(probe->scale, mean * mean / track->independent),
                             .strength = mean / allowed,
                             .allowed = probe->least,
                             .is_news = mean > allowed && gone_before < STEP_AFTER};
}

static const char *spell(const struct search *search, const struct common_value *value)
{
    struct buffer text = {0};
    buffer_puts(&text, search->of_shapes ? "the shape " : "");
    if (search->track->column->kind == VALUES_TEXT)
        buffer_put_quoted(&text, value->text, '\'');
    else
        buffer_append(&text, value->text.data, value->text.size);
    const char *spelled = arena_take_text(search->out->arena, &text);
    return spelled ? spelled : "a value";
}

static void describe(const struct search *search, const struct common_value *value,
                     struct reading now, struct reading usual)
{
    const struct column_measures *column = search->track->column;
    struct detection *out = search->out;
    const char *whole = column->nulls > 0 ? " of values" : " of rows", *name = spell(search, value);
    out->measure = search->of_shapes ? "shapes" : "values";
    out->reach = fabs(now.high - (usual.low + usual.high) / 2);
    out->mix = usual.high == 0 || now.low > 2 * usual.high ? MIX_NONE
               : now.high < usual.low / 2                  ? MIX_LOSS
                                                           : MIX_EFFECT;
    if (now.high == 0)
        detection_describe(
            out, UNIT_OF_SHARE, 0, usual, whole, "%s is %sgone", name,
            column->distinct > column->values.count && !search->of_shapes ? "all but " : "");
    else
        detection_describe(out, UNIT_OF_SHARE, now.high, usual, "", "%s is %s%s%s", name,
                           now.low == 0 ? "under " : "", figure_of(UNIT_OF_SHARE, now.high).text,
                           whole);
}

static void hold_value(struct search *search, const struct common_value *value)
{
    const struct track *track = search->track;
    struct reading now = share_in(search, track->column, value->hash);
    struct probe probe;
    share_probe_init(&probe, now, track->independent);
    for (const uint8_t *at = track->closest; at < track->closest + track->n_closest; at++)
        probe.earlier[*at] = share_in(search, earlier_column(search, *at), value->hash);
    if (now.high > 0 && track_is_plainly_usual(track, &probe))
        return; /* as for nearly all, which are then not looked for in the other lists */
    for (size_t i = 0; i < track->baseline->count; i++)
        probe.earlier[i] = share_in(search, earlier_column(search, i), value->hash);
    struct surprise surprise = track_probe(track, &probe);
    struct surprise absence = probe_absence(search, &probe);
    surprise = absence.strength > surprise.strength ? absence : surprise;
    if (surprise.strength <= 1) {
        detection_offer(search->out, surprise);
        return;
    }
    struct reading usual = track_range(track, &probe);
    if (usual.high == 0 && surprise.is_news && !search->arrival)
        search->arrival = value;
    /* When one value goes, the rest gain its share; the greatest loss is the thing to tell. */
    if (now.high < usual.low / 2)
        surprise.strength = 1000 * (usual.low + usual.high) + surprise.strength;
    if (detection_offer(search->out, surprise))
        describe(search, value, now, usual);
}

static void search_list(const struct track *track, bool of_shapes, struct detection *out)
{
    struct search search = {.track = track, .of_shapes = of_shapes, .out = out};
    const struct common_list *now = list_of(&search, track->column);
    const struct column_measures *last = NULL;
    if (track->column->sampled == 0)
        return;
    for (size_t i = 0; i < now->count; i++)
        hold_value(&search, &now->items[i]);
    for (size_t i = track->n_usual; !last && i-- > 0;)
        last = earlier_column(&search, track->usual[i]);
    for (size_t i = 0; last && i < list_of(&search, last)->count; i++) {
        if (!common_find(now, list_of(&search, last)->items[i].hash))
            hold_value(&search, &list_of(&search, last)->items[i]);
    }
    if (out->mix != MIX_LOSS || !search.arrival || !out->words)
        return;
    out->mix = MIX_NONE;
    out->words =
        arena_printf(out->arena, "%s, and %s is new", out->words, spell(&search, search.arrival));
}

void detect_values(const struct track *track, struct detection *out)
{
    search_list(track, false, out);
}

void detect_shapes(const struct track *track, struct detection *out)
{
    search_list(track, true, out);
}
