/* The one schema that every dialect is translated into. docs/schema.md describes its JSON.
 * Every pointer belongs to the schema's arena, and may be NULL for "not given". */
#pragma once

#include "model/base/json.h"
#include "model/schema/type.h"

enum extra_columns { EXTRA_DROP, EXTRA_KEEP, EXTRA_FAIL };
enum nan_policy { NAN_IS_VALUE, NAN_IS_NULL, NAN_FAILS_NULLABILITY };
enum null_policy { NULLS_AS_RULE_SAYS, NULLS_SKIP, NULLS_PASS, NULLS_FAIL };
enum check_kind { CHECK_RULE, CHECK_EXPR, CHECK_SQL, CHECK_SKIP };

extern const char *const extra_columns_names[]; /* ends with NULL */

enum { INDEX_BY_NAME = -1 };

/* One step from a column into its value: a struct's field, or with no `field` a list's elements. */
struct inner_step {
    const struct inner_step *outer; /* NULL: the step starts at the column */
    const char *field;
    const struct type *type; /* of what it leads to */
};

/* One check, however it was written: as text, as an object, or as a key such as `unique`. */
struct schema_check {
    const char *id;      /* its rule's; under a `pattern`, each matching column gets its own */
    const char *name;    /* the NAME of the id, before a repeat is numbered */
    const char *expects; /* a few words for people: "> 0" */
    const char *description;
    const json_t *written; /* as in the document; NULL if a key of the column implies it */
    json_t *reads;         /* the names of the declared columns that it reads */
    json_t *definition;    /* all that decides its verdict, in one spelling */

    enum check_kind kind;
    const json_t *entry; /* CHECK_RULE: from the registry */
    json_t *params;      /* CHECK_RULE: every parameter that is not NULL, defaults too */
    const char *text;    /* the expression, the query, or the reason for skipping */

    const char *column;             /* NULL for the frame as a whole */
    const struct inner_step *inner; /* the last step to what it tests */
    const char *where, *observed;
    const json_t *group_by, *tags;
    double mostly;
    enum null_policy nulls;
    bool warns, drops, each_column, is_builtin;
    bool reads_all_columns;      /* or may: a new column changes what it means */
    bool more_rows_are_stricter; /* a row that fails still fails when others join it */
};

struct schema_column {
    const char *name, *description;
    const json_t *written;    /* as in the document */
    struct type type;         /* what it is read or cast as */
    const struct type *types; /* all that it accepts, `type` first */
    size_t n_types;
    bool nullable, primary_key, unique, sensitive, required, drops;
    bool cast, casts_leniently, null_fails_cast;
    bool is_index;
    int index_level; /* or INDEX_BY_NAME */
    enum nan_policy nan;
    const char *pattern, *parse;
    const char *parse_meaning;   /* `parse` in one spelling */
    const char *format;          /* strptime, for text */
    const json_t *fill;          /* the key `default` */
    struct schema_check *checks; /* in the report's order, inner ones too */
    size_t n_checks;
};

struct schema {
    struct arena arena;
    /* The native schema. It stands alone: the entries of rule packs that it uses are inside it and
     * its paths are absolute, so a stored copy runs again from any folder. */
    json_t *document;
    const char *name, *description, *library;
    enum extra_columns extra_columns;
    enum nan_policy nan; /* of undeclared columns */
    bool ordered, add_missing_columns, failed_cast_hides_row;
    bool index_ordered, index_strict;
    struct schema_column *columns;
    size_t n_columns;
    json_t *positions;           /* of the columns, by name */
    struct schema_check *checks; /* the frame's, then `primary_key` */
    size_t n_checks;
};

const struct schema_column *schema_find_column(const struct schema *schema, const char *name);

/* "Int64", or "Date or String". */
void schema_format_types(struct buffer *out, const struct schema_column *column);

/* Whether a column stored as `type` needs no cast. */
bool schema_accepts(const struct schema_column *column, const struct type *type);
bool schema_may_hold_nan(const struct schema_column *column);
bool schema_adds_if_missing(const struct schema *schema, const struct schema_column *column);

/* Whether data that lacks the column fails `COL|missing`. */
bool schema_demands(const struct schema *schema, const struct schema_column *column);

/* Each adds to the object `definition` the options of the column that differ from their defaults:
 * those that decide whether a value can be read, and all that decide which value rules see. */
DQ_CHECKED dq_status schema_define_reading(const struct schema_column *column, json_t *definition,
                                           struct dq_error *err);
DQ_CHECKED dq_status schema_define_shaping(const struct schema_column *column, json_t *definition,
                                           struct dq_error *err);

void schema_free(struct schema *schema);
