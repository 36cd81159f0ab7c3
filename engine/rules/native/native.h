/* Reading a native document into a schema. */
#pragma once

#include "engine/rules/registry.h"
#include "model/base/members.h"
#include "model/schema/schema.h"

struct loader {
    struct schema *schema;
    struct arena *arena; /* the schema's */
    struct registry registry;
    const char *folder; /* that paths are relative to */
    json_t *used;       /* by name, the entries in use that are not built in */
    struct dq_error *err;
};

/* Where checks stand: on the frame, on a column, or on something inside a column's values. */
struct check_site {
    struct buffer *checks; /* of struct schema_check */
    const char *column;
    const struct inner_step *inner;
    const struct type *type;
    const char *prefix; /* of their names: "inner_", or "" */
    bool drops, nan_is_missing;
};

/* Fills `schema` from its `document`, which it makes stand alone. */
DQ_CHECKED dq_status native_read(struct schema *schema, const char *folder, struct dq_error *err);

/* Adds "KIND 'name'" to the place of an error, or "KIND 3" if `written` has no name. */
DQ_CHECKED dq_status loader_place(struct loader *loader, dq_status rc, const char *kind,
                                  const json_t *written, size_t position);

/* The keys of a list's element and of a struct's field. */
extern const struct member *const inner_members;

/* Sets the column's types, and checks the keys of all that is inside it. */
DQ_CHECKED dq_status native_read_types(struct loader *loader, struct schema_column *column);

/* The type of a struct's field, or NULL. */
struct type *native_field(const struct type *type, const char *name);

/* Whether `inner` describes an element further down, in an Array of several dimensions. */
bool native_skips_dimension(const struct type *list, const json_t *inner);

/* The site of a struct's field, or with `field` NULL of a list's elements. */
DQ_CHECKED dq_status site_enter(struct loader *loader, const struct check_site *outer,
                                const char *field, const struct type *type, struct check_site *out);

/* Adds the checks of a `checks` list. */
DQ_CHECKED dq_status checks_read(struct loader *loader, const struct check_site *site,
                                 json_t *checks);

/* Adds the built-in `rule` under `name`, as a key of a column implies it. `given` is optional. */
DQ_CHECKED dq_status check_imply(struct loader *loader, const struct check_site *site,
                                 const char *name, const char *rule, const json_t *given);

/* An expression in one spelling; NULL if memory runs out. */
const char *code_meaning(struct loader *loader, const char *code);

/* Sets the `definition` of a check whose `reads` are known. */
DQ_CHECKED dq_status check_define(struct loader *loader, struct schema_check *check);
