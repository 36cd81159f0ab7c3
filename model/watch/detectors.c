/* The tables of detectors, and those of them that look at a single count. */
#include "model/watch/detectors.h"

#include <math.h>

static const struct measures *earlier_measures(const struct track *track, size_t position)
{
    return track->baseline->earlier[position].measures;
}

static struct reading share_of(int64_t count, int64_t whole)
{
    return exactly(count == COUNT_UNKNOWN || whole <= 0 ? NAN : (double)count / (double)whole);
}

/* Holds a share against the earlier ones. `words` follow it. True if the detection is now of it. */
static bool offer_share(const struct track *track, const struct probe *probe, const char *measure,
                        const char *words, struct detection *out)
{
    double share = probe->now.low;
    if (isnan(share) || !detection_offer(out, track_probe(track, probe)))
        return false;
    struct reading usual = track_range(track, probe);
    out->measure = measure;
    out->reach = fabs(share - (usual.low + usual.high) / 2);
    /* Losing other rows can double a share, or end it, but not make it from nothing. */
    out->mix = share < 2 * usual.high && usual.low < 1 ? MIX_EFFECT : MIX_NONE;
    detection_describe(out, UNIT_OF_SHARE, share, usual, "", "%s %s",
                       figure_of(UNIT_OF_SHARE, share).text, words);
    return true;
}

/* Counts go by their ratios. */
static const struct scale of_counts = {.knee = 1}, of_ratios = {.knee = 1e-15};

static const struct surprise certain = {.deviation = 1, .strength = INFINITY, .is_news = true};

/* A table that is often the same as before, such as a list of countries, may be so again. */
static void detect_repeat(const struct track *track, struct detection *out)
{
    enum { FEWEST_DIFFERENT = 5 };
    const struct baseline *baseline = track->baseline;
    const struct observation *same = NULL;
    size_t different = 0;
    for (size_t i = 0; i < baseline->count; i++) {
        const struct measures *earlier = earlier_measures(track, i);
        if (earlier->is_repeat && track_rating(track, i)->state == RATING_USUAL)
            return;
        different += earlier->digest != 0;
        if (earlier->digest == baseline->now.measures->digest && (!same || !earlier->is_repeat))
            same = &baseline->earlier[i];
    }
    if (!baseline->now.measures->is_repeat || !same || !same->label || different < FEWEST_DIFFERENT)
        return;
    out->surprise = certain;
    out->measure = "repeated_delivery";
    out->value = arena_keep(out->arena, dq_json_from_text(same->label));
    out->usual = json_null();
    out->words = arena_printf(out->arena, "the same rows as %s, delivered again", same->label);
}

/* The history has decided, since this is an incident too. */
static void detect_thin(const struct track *track, struct detection *out)
{
    const struct baseline *baseline = track->baseline;
    double rows = (double)baseline->now.measures->rows;
    if (baseline->thin_against == 0)
        return;
    out->surprise = certain;
    out->measure = "thin";
    detection_describe(out, UNIT_OF_COUNT, rows, exactly((double)baseline->thin_against), "",
                       "thin: %s row%s", figure_of(UNIT_OF_COUNT, rows).text, rows == 1 ? "" : "s");
}

/* A first night, or a first weekend, may be quiet. */
static bool has_seen_its_like(const struct track *track)
{
    const struct baseline *baseline = track->baseline;
    for (size_t i = 0; i < track->n_usual; i++) {
        const struct observation *earlier = &baseline->earlier[track->usual[i]];
        if (earlier->is_peer && (earlier->weekday == baseline->now.weekday ||
                                 (earlier->weekday < 6 && baseline->now.weekday < 6)))
            return true;
    }
    return false;
}

static void detect_rows(const struct track *track, struct detection *out)
{
    double rows = (double)track->baseline->now.measures->rows;
    struct probe probe = {.scale = of_counts, .now = exactly(rows), .least = 0.2, .is_chief = true};
    for (size_t i = 0; i < track->baseline->count; i++)
        probe.earlier[i] = exactly((double)earlier_measures(track, i)->rows);
    struct reading usual = track_range(track, &probe);
    probe.noise = 0.6 / sqrt(fmax(usual.low, 1));
    if (!has_seen_its_like(track) || !detection_offer(out, track_probe(track, &probe)))
        return;
    out->measure = "rows";
    out->mix = MIX_SIZE;
    out->reach = 1 - exp(-fabs(out->surprise.deviation));
    detection_describe(out, UNIT_OF_COUNT, rows, usual, "", "%s row%s",
                       figure_of(UNIT_OF_COUNT, rows).text, rows == 1 ? "" : "s");
}

static void detect_repeated_rows(const struct track *track, struct detection *out)
{
    enum { ROWS_KEPT = 2048 }; /* at least, by the sketch */
    const struct measures *now = track->baseline->now.measures;
    struct probe probe;
    share_probe_init(&probe, share_of(now->repeated_rows, now->rows),
                     (double)DQ_MIN(now->rows, ROWS_KEPT));
    probe.is_chief = true;
    for (size_t i = 0; i < track->baseline->count; i++)
        probe.earlier[i] =
            share_of(earlier_measures(track, i)->repeated_rows, earlier_measures(track, i)->rows);
    /* Rows that differ do not become copies by chance. */
    probe.noise /= probe.now.low > 0 && track_range(track, &probe).high == 0 ? 2 : 1;
    if (offer_share(track, &probe, "repeated_rows", "of rows are copies of another", out))
        out->mix = out->mix == MIX_NONE ? MIX_COPIES : MIX_EFFECT;
}

static void detect_nulls(const struct track *track, struct detection *out)
{
    int64_t rows = track->baseline->now.measures->rows;
    struct probe probe;
    share_probe_init(&probe, share_of(track->column->nulls, rows), (double)rows);
    probe.is_chief = true;
    for (size_t i = 0; i < track->baseline->count; i++)
        probe.earlier[i] = share_of(track->columns[i] ? track->columns[i]->nulls : COUNT_UNKNOWN,
                                    earlier_measures(track, i)->rows);
    offer_share(track, &probe, "null_share", "null", out);
}

static void detect_traits(const struct track *track, struct detection *out)
{
    const struct column_measures *now = track->column;
    for (size_t trait = 0; trait < TRAIT_COUNT; trait++) {
        /* A cold day makes every number negative, but nothing natural makes many exactly zero. */
        bool is_natural = trait != TRAIT_ZERO && trait != TRAIT_NOT_FINITE;
        struct probe probe;
        if (trait_rows[trait].kind != now->kind)
            continue;
        share_probe_init(&probe, share_of(now->traits[trait], now->sampled),
                         is_natural ? track->independent : now->sampled);
        for (size_t i = 0; i < track->baseline->count; i++) {
            const struct column_measures *column = track->columns[i];
            probe.earlier[i] = column && column->kind == now->kind
                                   ? share_of(column->traits[trait], column->sampled)
                                   : exactly(NAN);
        }
        /* A number in another unit gains fractions too, which is not the thing to say of it. */
        if (offer_share(track, &probe, trait_rows[trait].measure, trait_rows[trait].words, out))
            out->reach *= now->kind == VALUES_NUMBER ? 0.4 : 1;
    }
}

/* Categories keep their number whatever the rows, and keys their share of the rows. A change is
 * unusual only if it is so both ways. */
static void detect_distinct(const struct track *track, struct detection *out)
{
    const struct column_measures *now = track->column;
    double distinct = (double)now->distinct;
    struct probe count = {.scale = of_ratios, .now = exactly(distinct), .least = 0.2};
    for (size_t i = 0; i < track->baseline->count; i++) {
        const struct column_measures *column = track->columns[i];
        count.earlier[i] = exactly(column && column->distinct > 0 ? (double)column->distinct : NAN);
    }
    if (now->distinct <= 0 || track_probe(track, &count).strength == 0)
        return;
    struct reading usual = track_range(track, &count);
    count.noise = 0.6 / sqrt(fmax(fmin(usual.low, distinct), usual.low / 4));
    struct probe share = count;
    share.now = share_of(now->distinct, track->baseline->now.measures->rows - now->nulls);
    for (size_t i = 0; i < track->baseline->count; i++) {
        if (track->columns[i] && track->columns[i]->distinct > 0)
            share.earlier[i] =
                share_of(track->columns[i]->distinct,
                         earlier_measures(track, i)->rows - track->columns[i]->nulls);
    }
    struct surprise by_count = track_probe(track, &count), by_share = track_probe(track, &share);
    by_count.strength = fmin(by_count.strength, by_share.strength);
    by_count.is_news &= by_share.is_news;
    if (by_count.deviation * by_share.deviation <= 0 || !detection_offer(out, by_count))
        return;
    out->measure = "distinct";
    out->reach = 1 - exp(-fabs(by_count.deviation));
    out->mix = distinct < usual.low && distinct > usual.low / 4 ? MIX_EFFECT : MIX_NONE;
    detection_describe(out, UNIT_OF_COUNT, distinct, usual, "", "%s distinct value%s",
                       figure_of(UNIT_OF_COUNT, distinct).text, distinct == 1 ? "" : "s");
}

const struct detector table_detectors[] = {
    {.detect = detect_thin, .is_exact = true, .ends_judgement = true},
    [RATING_OF_REPEAT] = {.detect = detect_repeat, .is_exact = true, .ends_judgement = true},
    {.detect = detect_repeated_rows},
    {.detect = detect_rows},
};

const struct detector column_detectors[] = {
    {.detect = detect_nulls, .weight = 4},
    {.detect = detect_traits, .weight = 2.5, .reads_values = true, .names_values = true},
    {.detect = detect_values, .weight = 1.5, .reads_values = true, .names_values = true},
    {.detect = detect_shapes, .weight = 1, .reads_values = true, .names_values = true},
    {.detect = detect_distribution, .weight = 1.3, .reads_values = true},
    {.detect = detect_distinct, .weight = 0.1, .reads_values = true},
};

const size_t n_table_detectors = DQ_COUNT(table_detectors);
const size_t n_column_detectors = DQ_COUNT(column_detectors);

_Static_assert(DQ_COUNT(table_detectors) <= RATING_OF_LAYOUT, "each has a rating");
_Static_assert(DQ_COUNT(column_detectors) <= RATINGS, "each has a rating");
