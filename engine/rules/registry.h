/* The rules that a schema can name: the built-in packs, and its own. */
#pragma once

#include "model/base/arena.h"
#include "model/base/json.h"

/* Start with {.arena = ...}, which comes to own everything. A built-in pack is parsed only when a
 * name that it may hold is asked for. */
struct registry {
    struct arena *arena;
    json_t *builtin, *own; /* entries by name */
    uint64_t parsed;       /* a bit for each built-in pack */
};

/* A user's pack file. Its entries may not take a name that is in use. */
DQ_CHECKED dq_status registry_add_pack(struct registry *registry, const char *path,
                                       struct dq_error *err);

/* The entries inside a schema. They hide built-in ones, so that a stored schema keeps its meaning
 * when a later release takes one of its names. */
DQ_CHECKED dq_status registry_add_entries(struct registry *registry, const json_t *entries,
                                          struct dq_error *err);

/* `*entry` is NULL if there is none. */
DQ_CHECKED dq_status registry_find(struct registry *registry, const char *name,
                                   const json_t **entry, struct dq_error *err);
DQ_CHECKED dq_status registry_find_builtin(struct registry *registry, const char *name,
                                           const json_t **entry, struct dq_error *err);

/* The same, but an unknown name is an error that gives the nearest. */
DQ_CHECKED dq_status registry_require(struct registry *registry, const char *name,
                                      const json_t **entry, struct dq_error *err);

bool registry_is_own(const struct registry *registry, const json_t *entry);

/* Every entry by name, in the packs' order. */
DQ_CHECKED dq_status registry_list(struct registry *registry, json_t **entries,
                                   struct dq_error *err);
