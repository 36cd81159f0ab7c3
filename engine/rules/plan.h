/* A schema bound to one source: how to shape its columns, and each rule reduced to a primitive.
 * Nothing that reads a plan asks which library a rule came from. */
#pragma once

#include "engine/batch/source.h"
#include "engine/expr/expr.h"
#include "model/base/json.h"
#include "model/run/run.h"
#include "model/schema/schema.h"

enum { NO_COLUMN = -1, WITHIN_LIMIT = 1000 };

/* One column as the rules see it. Its steps run in the order of the members. */
struct shaped_column {
    const char *name;
    struct type type;         /* after every step; concrete */
    int source;               /* its position in the source; NO_COLUMN starts from nulls */
    const struct expr *parse; /* over the source's columns; replaces the value */
    const char *format;       /* for the cast to `type`, which happens if the type differs */
    bool lenient;             /* that cast is pandas', not polars' */
    bool whole_only;          /* in which a fraction fails an integer, and is not dropped */
    bool null_fails;          /* a null is a failed cast, even if the type is the same */
    const struct expr *typed; /* over the source's columns; FALSE makes the value unreadable */
    bool nan_is_null;
    const json_t *fill; /* replaces nulls, but not values that failed their cast */
    bool kept;          /* part of the result: profiled, sampled and stored */
    bool sensitive;
};

enum primitive {
    PRIMITIVE_SETTLED, /* structure, or a rule that cannot run: `result` is already final */
    PRIMITIVE_CAST,    /* a row fails if `columns[0]` is unreadable there */
    /* A row fails if `test` is FALSE. Its aggregates are over the row's group by `columns`; with no
     * columns the frame is one group. */
    PRIMITIVE_ROW,
    PRIMITIVE_AGGREGATE,   /* one verdict, with no row count: it fails if `test` is FALSE */
    PRIMITIVE_KEY,         /* a row fails if another has the same `columns`; null equals null */
    PRIMITIVE_FOREIGN_KEY, /* a row fails if `columns` hold no null and are not in `parent` */
    PRIMITIVE_NEW_KEY,     /* a row fails if its `columns` are in an earlier partition */
    PRIMITIVE_ORDER,       /* a row fails if `columns[0]` is out of order with the row before */
    PRIMITIVE_SQL,         /* fails once for each row that `sql` returns */
};

struct rule {
    struct rule_result result; /* with id, column, expects, columns and the definition filled in */
    enum primitive primitive;
    /* Expressions are over the shaped columns. Only rows where `filter` is TRUE take part: in the
     * count of tested rows, and in keys, groups, order and aggregates. NULL: every row. */
    const struct expr *filter;
    const struct expr *test;
    const struct expr *observed; /* of aggregates alone; optional */
    const size_t *columns;       /* positions among the shaped columns */
    size_t n_columns;

    enum { SPARE_NONE, SPARE_FIRST, SPARE_LAST } spare; /* key: the copy that passes */
    bool descending, strict;                            /* order */
    struct {
        const char *path, *table;
        const char *const *columns;
    } parent;
    size_t within; /* new key: how many partitions back, up to WITHIN_LIMIT */
    const char *sql;

    double mostly; /* passes if tested is 0 or (tested - failed) / tested >= mostly; 1 by default */
    bool warns;    /* failing makes it `warned` */
    bool drops;    /* its failing rows leave the result, and it is `warned` */
};

/* The status of a rule that cannot be evaluated on this data. A warning would let the run pass. */
static inline enum rule_status rule_unevaluated(const struct rule *rule)
{
    return rule->warns ? RULE_SKIPPED : RULE_FAILED;
}

/* Whether it has a verdict for each row, and not just one for all. */
static inline bool rule_names_rows(const struct rule *rule)
{
    return rule->primitive != PRIMITIVE_SETTLED && rule->primitive != PRIMITIVE_AGGREGATE &&
           rule->primitive != PRIMITIVE_SQL;
}

struct plan {
    struct arena arena;
    struct buffer exprs;         /* owns the expressions: an array of pointers */
    const struct source *source; /* NULL in a plan of some rules alone, which takes no measures */
    const json_t *supplied;      /* as in struct plan_options */
    bool reads_clock;            /* it holds the time at which it was built */
    struct shaped_column *columns;
    size_t n_columns;
    struct rule *rules; /* in the report's order */
    size_t n_rules;
    const size_t *key; /* the primary key's shaped columns; none if one is missing or mistyped */
    size_t n_key;
    /* For a key with a sensitive column, whose values are kept only under this. The plan's owner
     * sets it. */
    const struct secret *secret;
    /* A row with a failed cast counts under no other rule, though it still takes part in keys and
     * groups. Otherwise only the rules that read that column leave it out. */
    bool failed_cast_hides_row;
    bool reads_rows; /* false at depth "schema" */
};

static inline bool plan_key_is_sensitive(const struct plan *plan)
{
    for (size_t part = 0; part < plan->n_key; part++) {
        if (plan->columns[plan->key[part]].sensitive)
            return true;
    }
    return false;
}

/* Data that is read only for its keys is not held to the declared types. */
enum shaping {
    SHAPE_AS_DECLARED,
    SHAPE_IN_ANY_TYPE, /* a column of another type, which no cast is asked for, keeps it */
    SHAPE_NO_MORE,     /* the data is from a store, and was shaped on its way there */
};

struct plan_options {
    enum shaping shaping;
    bool cast;
    bool structure_only;
    const json_t *tags; /* texts "key:value"; rules that they do not select are skipped */
    bool all_tags;
    /* Verdicts reached elsewhere, by rule id: {"column": NAME} for a Boolean column of the source
     * that is FALSE where a row fails and null where it was not tested, or
     * {"status", "failed", "tested", "observed", "reason"}, whose status is "error" if the rule
     * could not be evaluated. A column whose `dtype` has passed is taken as it is, unshaped. */
    const json_t *supplied;
};

/* Borrows `schema` and `source` for the plan's life. Reads no row. */
DQ_CHECKED dq_status plan_build(const struct schema *schema, const struct source *source,
                                const struct plan_options *options, struct plan **out,
                                struct dq_error *err);
void plan_free(struct plan *plan);

/* Plans against the declared columns, so that a mistake is found with no data: it is an error, with
 * its column and check. Sets what only a plan can tell of each check: `id`, `reads` and
 * `more_rows_are_stricter`. */
DQ_CHECKED dq_status plan_rehearse(struct schema *schema, struct dq_error *err);

/* --- Tags are texts "key:value". Spaces around either side mean nothing; case counts. */

/* `tags` is a list of texts, or NULL. */
DQ_CHECKED dq_status tags_check(const json_t *tags, struct dq_error *err);

/* Whether `tags` hold any, or all, of `wanted`. */
bool tags_select(const json_t *wanted, bool all, const json_t *tags);

/* --- The columns that carry supplied verdicts: they travel with the data, but are no part of it.
 */

/* `supplied` is as in struct plan_options. */
static inline bool holds_verdicts(const json_t *supplied, const char *column)
{
    const char *id = NULL;
    json_t *verdict = NULL;
    json_object_foreach ((json_t *)supplied, id, verdict) {
        if (dq_json_is_word(dq_json_member(verdict, "column"), column))
            return true;
    }
    return false;
}
