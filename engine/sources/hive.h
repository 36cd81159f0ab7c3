/* Columns that exist only in the names of folders, such as status=paid. */
#pragma once

#include "engine/formats/reader.h"
#include "engine/sources/listing.h"

#define HIVE_NULL "__HIVE_DEFAULT_PARTITION__"

/* The keys and values of a file's folders, as an object of texts and nulls, or NULL. Those
 * below the folder that was named all count; those above it only if a hint names them. */
DQ_CHECKED dq_status hive_values(struct arena *arena, const struct listed_file *file,
                                 const struct hint_index *hints, json_t **out,
                                 struct dq_error *err);

/* Writes * over the values of sensitive columns in the folders of any paths in `text`. */
void hive_conceal(char *text, const struct hint_index *hints);
