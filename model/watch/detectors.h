/* The tables of detectors. Each looks at one kind of measure, of the table or of a column. */
#pragma once

#include "model/watch/track.h"

/* What a detector found. `arena` holds its texts and JSON; one that is NULL ran out of memory. */
struct detection {
    struct arena *arena;
    bool is_pair;             /* as in struct baseline: its words say "was", not "usually" */
    struct surprise surprise; /* its strongest, or the strongest that is news */
    const char *measure;
    json_t *value, *usual;
    const char *words; /* without the column's name */
    double reach;      /* the share of the rows that it is about */
    /* The usual kinds of row in other proportions could give it, so another detection may be its
     * cause. A loss is one that may be such a cause itself. */
    enum { MIX_NONE, MIX_EFFECT, MIX_SIZE, MIX_LOSS, MIX_COPIES } mix;
};

struct detector {
    void (*detect)(const struct track *track, struct detection *out);
    /* Of a column's detections, the one with the greatest reach times weight is reported. */
    double weight;
    bool is_exact;       /* it needs no warm-up from track_prepare, and never becomes a step */
    bool reads_values;   /* it has nothing to say of a column that repeats the label */
    bool names_values;   /* two steps of one size may be of different values */
    bool ends_judgement; /* nothing else is worth saying of such a partition */
};

/* Positions are stored, as those of `ratings`: add rows at the end. */
extern const struct detector table_detectors[], column_detectors[];
extern const size_t n_table_detectors, n_column_detectors;

/* A table's ratings: of a repeated delivery, and after every row, of its set of columns. */
enum { RATING_OF_REPEAT = 1, RATING_OF_LAYOUT = RATINGS - 1 };

/* Takes `surprise` if it outranks what the detection holds. True if it must then be described. */
bool detection_offer(struct detection *detection, struct surprise surprise);

/* Sets the value, the usual range and the words, which `format` starts: " (usually A to B)" ends
 * them. */
enum unit { UNIT_OF_SHARE, UNIT_OF_COUNT, UNIT_OF_NUMBER, UNIT_OF_OFFSET, UNIT_OF_MOMENT };
void detection_describe(struct detection *detection, enum unit unit, double value,
                        struct reading usual, const char *after, const char *format, ...)
    DQ_PRINTF(6, 7);

/* "76%", "1,204", "21.4", "+5h", "2026-12-01T04:02". */
struct figure {
    char text[48];
};
struct figure figure_of(enum unit unit, double value);

/* Of a share of `out_of` independent values. The caller adds the earlier ones. */
void share_probe_init(struct probe *probe, struct reading share, double out_of);

/* --- model/watch/detect_values.c and detect_distribution.c */

void detect_values(const struct track *track, struct detection *out);
void detect_shapes(const struct track *track, struct detection *out);
void detect_distribution(const struct track *track, struct detection *out);
