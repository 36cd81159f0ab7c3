/* Memory that is freed all at once. A zeroed arena is empty. Not thread-safe. */
#pragma once

#include <jansson.h>

#include "model/base/buffer.h"

struct arena {
    struct arena_block *blocks; /* the one in use first */
    struct arena_block *spare;  /* kept by arena_reset */
    struct arena_ward *wards;   /* the newest first */
};

/* `count` zeroed items, aligned for any type. Every function here returns NULL only when memory
 * runs out or the size overflows; a count of 0 is fine. */
void *arena_alloc(struct arena *arena, size_t count, size_t size);
#define ARENA_NEW(arena, type, count) ((type *)arena_alloc(arena, count, sizeof(type)))

/* The same, not zeroed: for batch-sized arrays that are about to be filled. */
void *arena_alloc_raw(struct arena *arena, size_t count, size_t size);
#define ARENA_RAW(arena, type, count) ((type *)arena_alloc_raw(arena, count, sizeof(type)))

/* A copy of `size` bytes with a NUL after them. */
char *arena_copy(struct arena *arena, const void *data, size_t size);
char *arena_strdup(struct arena *arena, const char *text);
char *arena_printf(struct arena *arena, const char *format, ...) DQ_PRINTF(2, 3);

/* Replaces `*text`, unless it is NULL, by a copy in the arena. False if memory runs out. */
DQ_CHECKED bool arena_own_text(struct arena *arena, const char **text);

/* Moves a buffer's text into the arena and frees the buffer; NULL too if the buffer had failed. */
char *arena_take_text(struct arena *arena, struct buffer *text);

/* Takes over one reference to `json` and returns it. Passes NULL through, so that
 * `arena_keep(arena, json_pack(...))` needs one check. */
json_t *arena_keep(struct arena *arena, json_t *json);

/* Calls `release` on `value` when the arena is reset or freed, the newest first. If memory runs out
 * it does so now, and returns false. */
DQ_CHECKED bool arena_adopt(struct arena *arena, void *value, void (*release)(void *value));

void arena_release_json(void *json); /* json_decref, as such a `release` */

/* Forgets everything but keeps the blocks, so that a loop over batches stops allocating. */
void arena_reset(struct arena *arena);
void arena_free(struct arena *arena);
