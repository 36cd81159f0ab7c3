/* One entry of the registry, which stays the JSON of docs/rule-packs.md. */
#pragma once

#include "model/base/members.h"
#include "model/schema/type.h"

enum entry_scope { SCOPE_COLUMN, SCOPE_FRAME, SCOPE_BOTH };

enum entry_primitive {
    ENTRY_ROW,
    ENTRY_AGGREGATE,
    ENTRY_KEY,
    ENTRY_FOREIGN_KEY,
    ENTRY_NEW_KEY,
    ENTRY_ORDER,
    ENTRY_STRUCTURE,
    ENTRY_AS_ITS_TEST, /* not stated: a row or an aggregate test */
};

/* Each ends with NULL. */
extern const char *const entry_categories[], *const entry_subcategories[], *const entry_scopes[];

/* The keys that any check may have, which no parameter may be named after. */
extern const struct member check_members[];

/* Everything that can be told without a column. The other functions need a sound entry. */
DQ_CHECKED dq_status entry_check(const json_t *entry, struct dq_error *err);

enum entry_scope entry_scope(const json_t *entry);

/* What holds the templates and the primitive for a column of this type: a case, or the entry. */
const json_t *entry_case(const json_t *entry, const struct type *type);
enum entry_primitive entry_primitive(const json_t *entry_or_case);

/* An error unless the entry suits such a column. */
DQ_CHECKED dq_status entry_check_type(const json_t *entry, const struct type *type,
                                      struct dq_error *err);

/* Whether the declaration of a parameter has this `type`. */
bool param_is(const json_t *declaration, const char *type);
bool entry_requires_params(const json_t *entry);

/* The value of its parameter of type `columns`, or NULL. */
const json_t *entry_key_names(const json_t *entry, const json_t *params);

/* Checks the members of `given` that are parameters, and copies them and the defaults into the
 * object `params`. */
DQ_CHECKED dq_status entry_read_params(const json_t *entry, const json_t *given, json_t *params,
                                       struct dq_error *err);

/* What it expects with these parameters, in a few words. */
void entry_describe(struct buffer *out, const json_t *entry, const json_t *params);
