/* A pattern's shape is how many names it has, and how much of each stands before and after its
 * markers. It covers a path that has the same text in those places. A project has few shapes, so
 * each path is looked up once for each of them. */
#include "engine/workflows/materialize/overlap.h"

#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "engine/sources/pattern.h"

/* Follows links and dots in as much of the path as exists. NULL if memory runs out. */
static const char *resolve(struct arena *arena, const char *path)
{
    char real[PATH_MAX];
    for (size_t size = strlen(path); size > 0; size--) {
        if (path[size] && path[size] != '/')
            continue;
        const char *start = arena_copy(arena, path, size);
        if (!start)
            return NULL;
        if (realpath(start, real))
            return arena_printf(arena, "%s%s", real, path + size);
    }
    return path;
}

static struct bytes take_name(const char **path)
{
    *path += strspn(*path, "/");
    struct bytes name = {*path, strcspn(*path, "/")};
    *path += name.size;
    return name;
}

/* The shape of `pattern`, filled with the text of `path` if that is not NULL. NULL if the path is
 * too short for it. */
static const char *key_of(struct buffer *key, const char *pattern, const char *path)
{
    const size_t marker = strlen(PATTERN_MARKER);
    key->size = 0;
    for (struct bytes shape; (shape = take_name(&pattern)).size > 0;) {
        struct bytes name = path ? take_name(&path) : shape;
        const char *first = memmem(shape.data, shape.size, PATTERN_MARKER, marker);
        size_t before = first ? (size_t)(first - shape.data) : name.size, after = 0;
        while (first &&
               memcmp(shape.data + shape.size - after - marker, PATTERN_MARKER, marker) != 0)
            after++;
        if (name.size == 0 || name.size < before + after)
            return NULL;
        if (first)
            buffer_printf(key, "%zu,%zu", before, after);
        buffer_putc(key, '=');
        buffer_append(key, name.data, path ? before : 0);
        buffer_append(key, name.data + name.size - after, path ? after : 0);
        buffer_putc(key, '/');
    }
    return buffer_text(key);
}

/* Of a file that exists, the same for all of its hard links. */
static const char *identity_of(struct buffer *key, const char *path)
{
    struct stat about;
    if (stat(path, &about) != 0)
        return NULL;
    key->size = 0;
    buffer_printf(key, "%llu:%llu", (unsigned long long)about.st_dev,
                  (unsigned long long)about.st_ino);
    return buffer_text(key);
}

struct side {
    const char **real;
    json_t *shapes;  /* for each, the position of one pattern that has it */
    json_t *holders; /* by key, the positions of the patterns that have it */
};

struct crossing {
    struct side sides[2];
    overlap_visitor *visit;
    void *context;
    struct arena arena;
    struct buffer key;
};

static bool add_holder(struct side *side, const char *key, size_t position)
{
    if (key && !json_object_get(side->holders, key))
        json_object_set_new_nocheck(side->holders, key, json_array());
    return !key || json_array_append_new(json_object_get(side->holders, key),
                                         json_integer((json_int_t)position)) == 0;
}

/* False if memory runs out. */
static bool index_side(struct crossing *crossing, struct side *side, const char *const *patterns,
                       size_t count)
{
    struct buffer *key = &crossing->key;
    *side = (struct side){ARENA_NEW(&crossing->arena, const char *, count),
                          arena_keep(&crossing->arena, json_object()),
                          arena_keep(&crossing->arena, json_object())};
    bool made = side->real && side->shapes && side->holders;
    for (size_t i = 0; made && i < count; i++) {
        if (!patterns[i])
            continue;
        const char *real = side->real[i] = resolve(&crossing->arena, patterns[i]);
        made = real &&
               json_object_set_new(side->shapes, key_of(key, real, NULL),
                                   json_integer((json_int_t)i)) == 0 &&
               add_holder(side, key_of(key, real, real), i) &&
               add_holder(side, identity_of(key, real), i);
    }
    return made && !key->failed;
}

/* Visits the patterns of the side `which` that have `key`, with the other side's `position`. */
static dq_status visit_holders(struct crossing *crossing, size_t which, const char *key,
                               size_t position, struct dq_error *err)
{
    DQ_TRY(buffer_status(&crossing->key, err));
    const json_t *holders = key ? json_object_get(crossing->sides[which].holders, key) : NULL;
    for (size_t i = 0; i < json_array_size(holders); i++) {
        size_t holder = (size_t)json_integer_value(json_array_get(holders, i));
        DQ_TRY(crossing->visit(crossing->context, which ? position : holder,
                               which ? holder : position, err));
    }
    return DQ_OK;
}

/* Visits those of the side `which` that cover the other side's path at `position`. */
static dq_status visit_covering(struct crossing *crossing, size_t which, size_t position,
                                struct dq_error *err)
{
    const struct side *side = &crossing->sides[which];
    const char *path = crossing->sides[!which].real[position], *shape = NULL;
    json_t *example = NULL;
    if (!path)
        return DQ_OK;
    json_object_foreach (side->shapes, shape, example) {
        const char *key = key_of(&crossing->key, side->real[json_integer_value(example)], path);
        DQ_TRY(visit_holders(crossing, which, key, position, err));
    }
    return which ? visit_holders(crossing, which, identity_of(&crossing->key, path), position, err)
                 : DQ_OK;
}

dq_status patterns_find_overlaps(const char *const *a, const char *const *b, size_t count,
                                 overlap_visitor *visit, void *context, struct dq_error *err)
{
    struct crossing crossing = {.visit = visit, .context = context};
    bool made = index_side(&crossing, &crossing.sides[0], a, count) &&
                index_side(&crossing, &crossing.sides[1], b, count);
    dq_status rc = made ? DQ_OK : dq_no_memory(err);
    for (size_t i = 0; rc == DQ_OK && i < 2 * count; i++)
        rc = visit_covering(&crossing, i % 2, i / 2, err);
    buffer_free(&crossing.key);
    arena_free(&crossing.arena);
    return rc;
}

static dq_status note_overlap(void *context, size_t in_a, size_t in_b, struct dq_error *err)
{
    (void)in_a, (void)in_b, (void)err;
    *(bool *)context = true;
    return DQ_OK;
}

dq_status patterns_overlap(const char *a, const char *b, bool *out, struct dq_error *err)
{
    *out = false;
    return patterns_find_overlaps(&a, &b, 1, note_overlap, out, err);
}
