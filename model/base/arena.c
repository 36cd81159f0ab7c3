#include "model/base/arena.h"

#include <stdalign.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Under ASan, what the arena has not handed out is poisoned. */
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(memory, size) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(memory, size) ((void)0)
#endif

enum { FIRST_BLOCK_SIZE = 256, LARGEST_SHARED_BLOCK = 256 * 1024, ALIGNMENT = 16 };

struct arena_block {
    struct arena_block *next;
    size_t used, size;
    alignas(ALIGNMENT) char data[];
};

struct arena_ward {
    struct arena_ward *next;
    void *value;
    void (*release)(void *value);
};

static struct arena_block *take_spare(struct arena *arena, size_t size)
{
    for (struct arena_block **link = &arena->spare; *link; link = &(*link)->next) {
        struct arena_block *block = *link;
        if (block->size >= size) {
            *link = block->next;
            return block;
        }
    }
    /* None fits. Dropping one keeps ever larger requests from piling up spares. */
    struct arena_block *outgrown = arena->spare;
    if (outgrown && size > LARGEST_SHARED_BLOCK) {
        arena->spare = outgrown->next;
        free(outgrown);
    }
    return NULL;
}

static bool add_block(struct arena *arena, size_t size)
{
    struct arena_block *block = take_spare(arena, size);
    if (!block) {
        size_t usual = arena->blocks ? 2 * arena->blocks->size : FIRST_BLOCK_SIZE;
        size = DQ_MAX(size, DQ_MIN(usual, (size_t)LARGEST_SHARED_BLOCK));
        block = malloc(sizeof *block + size);
        if (!block)
            return false;
        block->size = size;
    }
    ASAN_POISON_MEMORY_REGION(block->data, block->size);
    block->used = 0;
    block->next = arena->blocks;
    arena->blocks = block;
    return true;
}

void *arena_alloc_raw(struct arena *arena, size_t count, size_t size)
{
    size_t bytes = 0;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > SIZE_MAX / 4)
        return NULL;
    /* At least one spare byte follows, so that ASan sees an overrun. */
    size_t padded = (bytes + ALIGNMENT) & ~(size_t)(ALIGNMENT - 1);
    bool fits = arena->blocks && arena->blocks->size - arena->blocks->used >= padded;
    if (!fits && !add_block(arena, padded))
        return NULL;
    char *memory = arena->blocks->data + arena->blocks->used;
    arena->blocks->used += padded;
    ASAN_UNPOISON_MEMORY_REGION(memory, bytes);
    return memory;
}

void *arena_alloc(struct arena *arena, size_t count, size_t size)
{
    void *memory = arena_alloc_raw(arena, count, size);
    return memory ? memset(memory, 0, count * size) : NULL;
}

char *arena_copy(struct arena *arena, const void *data, size_t size)
{
    char *copy = arena_alloc_raw(arena, size + 1, 1);
    if (!copy)
        return NULL;
    if (size > 0)
        memcpy(copy, data, size);
    copy[size] = '\0';
    return copy;
}

char *arena_strdup(struct arena *arena, const char *text)
{
    return arena_copy(arena, text, strlen(text));
}

char *arena_printf(struct arena *arena, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    int size = vsnprintf(NULL, 0, format, args);
    va_end(args);
    char *text = size < 0 ? NULL : arena_alloc_raw(arena, (size_t)size + 1, 1);
    if (!text)
        return NULL;
    va_start(args, format);
    vsnprintf(text, (size_t)size + 1, format, args);
    va_end(args);
    return text;
}

bool arena_own_text(struct arena *arena, const char **text)
{
    return !*text || (*text = arena_strdup(arena, *text));
}

char *arena_take_text(struct arena *arena, struct buffer *text)
{
    char *copy = text->failed ? NULL : arena_copy(arena, text->data, text->size);
    buffer_free(text);
    return copy;
}

bool arena_adopt(struct arena *arena, void *value, void (*release)(void *value))
{
    struct arena_ward *ward = ARENA_RAW(arena, struct arena_ward, 1);
    if (!ward) {
        release(value);
        return false;
    }
    *ward = (struct arena_ward){arena->wards, value, release};
    arena->wards = ward;
    return true;
}

void arena_release_json(void *json)
{
    json_decref(json);
}

json_t *arena_keep(struct arena *arena, json_t *json)
{
    return json && arena_adopt(arena, json, arena_release_json) ? json : NULL;
}

void arena_reset(struct arena *arena)
{
    for (; arena->wards; arena->wards = arena->wards->next)
        arena->wards->release(arena->wards->value);
    while (arena->blocks) {
        struct arena_block *block = arena->blocks;
        arena->blocks = block->next;
        ASAN_POISON_MEMORY_REGION(block->data, block->size);
        block->next = arena->spare;
        arena->spare = block;
    }
}

void arena_free(struct arena *arena)
{
    arena_reset(arena);
    while (arena->spare) {
        struct arena_block *block = arena->spare;
        arena->spare = block->next;
        free(block);
    }
}
