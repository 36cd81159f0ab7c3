/* An asset's rules over its partitions, as a heat map and trends of a bounded width. */
#pragma once

#include "model/triage/incident.h"
#include "model/triage/schedule.h"

/* What one cell of a heat map says, from best to worst. */
enum heat {
    HEAT_NONE, /* no verdict */
    HEAT_PASSED,
    HEAT_UNJUDGED,
    HEAT_ANOMALY,
    HEAT_WARNED,
    HEAT_LOST,
    HEAT_CHANGED,
    HEAT_FAILED,
};

enum heat verdict_heat(const struct verdict *verdict); /* takes NULL */

/* How much of the data fails: under 1%, 10% or 50% of the rows, or else more or no count. */
enum { HEAT_LEVELS = 4 };
int heat_level(int64_t failed, int64_t tested);

/* The subject of the partition's anomaly at `position`; NULL if something else answers for it. */
const char *partition_anomaly(const struct partition_state *partition, size_t position);

enum { TIMELINE_COLUMNS = 48 };

enum line_kind {
    LINE_ROWS,
    LINE_FAILING,  /* a rule, by the share of rows that fail it */
    LINE_OBSERVED, /* a rule, by the number that it observes */
    LINE_ANOMALY,  /* a subject of anomalies, which has no values */
};

/* Of the worst partition in its column. */
struct timeline_cell {
    enum heat heat;
    int level;    /* of HEAT_FAILED */
    double value; /* or NaN */
};

struct timeline_line {
    const char *name;
    enum line_kind kind;
    enum heat worst;
    int64_t troubled;               /* partitions where it is worse than HEAT_PASSED */
    double lowest, highest, latest; /* over all partitions; NaN if there is no value */
    struct timeline_cell cells[TIMELINE_COLUMNS];
};

struct timeline {
    size_t n_columns;
    int64_t per_column; /* partitions */
    bool is_shortened;  /* a long absence has fewer columns than that would give it */
    const char *labels[TIMELINE_COLUMNS]; /* of each column's first partition */
    enum mark marks[TIMELINE_COLUMNS];    /* of its worst */
    struct timeline_line rows;            /* its fewest */
    uint8_t *column_of;                   /* each partition that ran */
};

/* What a timeline is laid over. Both lists are in partition order. */
struct timeline_source {
    const struct partition_state *ran;
    size_t n_ran;
    struct incident_list absences;
    const struct schedule *schedule;
};

DQ_CHECKED dq_status timeline_lay(struct arena *arena, const struct timeline_source *source,
                                  struct timeline *out, struct dq_error *err);

/* Lines for the rules and anomalies of one partition after another, oldest first. A zeroed one with
 * an arena is empty. */
struct timeline_lines {
    struct arena *arena;
    const json_t *unobserved; /* its keys are the rules whose observed values must not show */
    json_t *rules, *subjects; /* positions by name */
    struct buffer lines;      /* the caller frees it */
};

/* Copies what it keeps of the partition. */
DQ_CHECKED dq_status timeline_lines_add(struct timeline_lines *lines,
                                        const struct partition_state *partition, size_t column,
                                        struct dq_error *err);

/* All of them, the worst first. They stay in `lines`, which takes no more partitions. */
struct timeline_line *timeline_lines_sort(struct timeline_lines *lines, size_t *count);
