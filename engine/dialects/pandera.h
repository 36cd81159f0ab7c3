/* What pandera's schema files and its metadata share. docs/libraries.md describes both. */
#pragma once

#include "model/schema/schema.h"

/* The name of the check that a pandas Decimal implies. */
#define PANDERA_FITS_DTYPE "fits_dtype"

/* A dtype, and the habits of the values that pandas or polars keeps in it. */
struct pandera_type {
    json_t *native;     /* the native key `type`, in the arena; NULL for any */
    enum type_id id;    /* of the first of those types */
    bool is_object;     /* pandas' `object`: coercing to it changes nothing */
    bool lacks_null;    /* a numpy integer: a null cannot be coerced to it */
    bool masks_nulls;   /* comparing a null gives neither true nor false, so even != fails */
    bool takes_untyped; /* so does a column of nulls alone, which pandas stores as Null */
    bool ascii_patterns;
    bool has_typed_elements; /* list[int]: None is no int */
    int precision, scale;    /* that a Decimal's values must fit, whatever their stored type */
};

/* Reads `spelled` as the backend spells it. `object` takes text if `objects_hold_text`, as it did
 * before pandas 3. An unknown name is refused with the nearest one. */
DQ_CHECKED dq_status pandera_read_type(struct arena *arena, const char *spelled, bool polars,
                                       bool objects_hold_text, struct pandera_type *out,
                                       struct dq_error *err);

/* Whether only pandas spells a type this way. */
bool pandera_is_pandas_type(const char *spelled);

/* The name that a file of data has for a label, which may be a number or a list of levels. */
DQ_CHECKED dq_status pandera_label(struct arena *arena, const json_t *label, const char **out,
                                   struct dq_error *err);

/* The native `pattern` of a regex column; NULL if memory runs out. pandas ties each level's to that
 * level's start. polars ties it to both ends, and leaves out the `columns` that the schema names.
 */
json_t *pandera_levels_pattern(const json_t *levels);
json_t *pandera_polars_pattern(const char *name, const json_t *columns);

/* A pandera schema file's document as a native schema, owned by the caller. */
DQ_CHECKED dq_status pandera_translate(const json_t *document, bool objects_hold_text,
                                       json_t **native, struct dq_error *err);

/* Where checks are being translated. */
struct pandera_site {
    struct arena *arena;
    bool polars;
    const struct pandera_type *type; /* NULL on the frame */
};

/* Appends the native form of every check of `owner`, a column, an index or the schema, to `checks`.
 * A column's keys that are not among `options` are checks too; NULL: none is. */
DQ_CHECKED dq_status pandera_translate_checks(const struct pandera_site *site, const json_t *owner,
                                              const char *const *options, json_t *checks,
                                              struct dq_error *err);

DQ_CHECKED dq_status pandera_write_metadata(const struct schema *schema, json_t **out,
                                            struct dq_error *err);
