/* The registry as people and programs look it up. */
#pragma once

#include "model/base/json.h"

/* An entry with its defaults filled in: `scope`, `category`, `subcategory`, `doc`, `params`, and
 * each parameter's `required` and `default`. Owned by the caller; NULL if memory runs out. */
json_t *reference_entry(const json_t *entry);

/* Those of `entries`, an object, in the order of their categories and subcategories. */
json_t *reference_list(const json_t *entries);

/* Whether that entry of such a list is the first of its subcategory. */
bool reference_starts_group(const json_t *list, size_t position);

/* "integer, required, at least 0" */
void reference_describe_param(struct buffer *out, const json_t *declaration);

/* A check that uses the entry's example, as it would be written in a schema. */
json_t *reference_example_check(const json_t *entry);

/* The page docs/rules.md, from the result of reference_list. */
void reference_markdown(struct buffer *out, const json_t *list);
