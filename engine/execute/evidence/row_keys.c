/* A key's hash chains one hash for each value. An integer counts as itself and text as its bytes,
 * which costs next to nothing for each row; any other value goes by its spelling. */
#include "engine/execute/evidence/row_keys.h"

#include "engine/execute/evidence/evidence.h"
#include "model/base/hash.h"

static const struct shaped_column *key_column(const struct plan *plan, size_t part)
{
    return &plan->columns[plan->key[part]];
}

static uint64_t chain(uint64_t hash, uint64_t part)
{
    return hash_mix(hash + part + UINT64_C(0x9E3779B97F4A7C15));
}

static void spell_value(struct buffer *out, const struct shaped_column *column,
                        const struct vector *vector, size_t row)
{
    size_t start = out->size;
    vector_write_json(out, vector, row);
    if (!column->sensitive || out->failed)
        return;
    uint64_t hash = hash_bytes((struct bytes){out->data + start, out->size - start});
    out->size = start;
    buffer_printf(out, "\"#%016llx\"", (unsigned long long)hash);
}

static inline uint64_t value_hash(const struct shaped_column *column, const struct vector *vector,
                                  size_t row, struct buffer *spelling)
{
    if (!column->sensitive && !vector_is_null(vector, row)) {
        if (type_is_text(vector->type))
            return hash_bytes(vector->texts[row]);
        if (type_is_integer(vector->type))
            return type_storage(vector->type) == STORAGE_INT ? (uint64_t)vector->ints[row]
                                                             : (uint64_t)vector->wides[row];
    }
    spelling->size = 0;
    spell_value(spelling, column, vector, row);
    return hash_bytes(buffer_bytes(spelling));
}

dq_status row_keys_hash(const struct plan *plan, const struct batch *batch, const uint32_t *rows,
                        size_t count, uint64_t *hashes, struct dq_error *err)
{
    struct buffer spelling = {0};
    memset(hashes, 0, count * sizeof *hashes);
    for (size_t part = 0; part < plan->n_key; part++) {
        const struct shaped_column *column = key_column(plan, part);
        const struct vector *vector = &batch->columns[plan->key[part]];
        bool plain = !column->sensitive && !vector->valid && type_is_integer(vector->type) &&
                     type_storage(vector->type) == STORAGE_INT;
        for (size_t i = 0; i < count; i++) {
            size_t row = rows ? rows[i] : i;
            hashes[i] = chain(hashes[i], plain ? (uint64_t)vector->ints[row]
                                               : value_hash(column, vector, row, &spelling));
        }
    }
    dq_status rc = buffer_status(&spelling, err);
    buffer_free(&spelling);
    return rc;
}

/* The first value of a spelled key: up to a comma outside quotes and brackets. */
static struct bytes first_value(const char *key)
{
    size_t size = 0;
    int depth = 0;
    for (bool quoted = false; key[size] && (quoted || depth > 0 || key[size] != ','); size++) {
        char c = key[size];
        quoted ^= c == '"';
        size += c == '\\' && key[size + 1];
        depth += quoted ? 0 : (c == '[' || c == '{') - (c == ']' || c == '}');
    }
    return (struct bytes){key, size};
}

static dq_status spelled_value_hash(const struct shaped_column *column, struct bytes value,
                                    uint64_t *hash, struct dq_error *err)
{
    wide_int integer = 0;
    bool is_text = !column->sensitive && type_is_text(&column->type) && value.size >= 2 &&
                   value.data[0] == '"';
    if (!column->sensitive && type_is_integer(&column->type) && parse_wide(value, &integer)) {
        *hash = (uint64_t)integer;
    } else if (!is_text) {
        *hash = hash_bytes(value);
    } else if (!memchr(value.data, '\\', value.size)) {
        *hash = hash_bytes((struct bytes){value.data + 1, value.size - 2});
    } else {
        json_t *text = NULL;
        DQ_TRY(dq_json_parse(value, &text, err));
        *hash = hash_bytes(dq_json_bytes(text));
        json_decref(text);
    }
    return DQ_OK;
}

dq_status row_key_hash_spelled(const struct plan *plan, const char *key, uint64_t *hash,
                               struct dq_error *err)
{
    *hash = 0;
    for (size_t part = 0; part < plan->n_key; part++) {
        struct bytes value = first_value(key);
        uint64_t value_hash = 0;
        DQ_TRY(spelled_value_hash(key_column(plan, part), value, &value_hash, err));
        *hash = chain(*hash, value_hash);
        key += value.size + (key[value.size] == ',');
    }
    return DQ_OK;
}

void row_key_pack(struct buffer *out, const struct plan *plan, const struct batch *batch,
                  size_t row)
{
    for (size_t part = 0; part < plan->n_key; part++)
        vector_encode(out, &batch->columns[plan->key[part]], row);
}

static dq_status unpack_keys(struct arena *scratch, const struct plan *plan,
                             const struct sample *sample, struct vector **parts,
                             struct dq_error *err)
{
    size_t count = sample_count(sample);
    struct bytes *packed = ARENA_RAW(scratch, struct bytes, count);
    *parts = ARENA_NEW(scratch, struct vector, plan->n_key);
    if (!packed || !*parts)
        return dq_no_memory(err);
    for (size_t i = 0; i < count; i++)
        packed[i] = sample_contents(sample, i);
    for (size_t part = 0; part < plan->n_key; part++)
        DQ_TRY(vector_decode(scratch, &key_column(plan, part)->type, packed, count, &(*parts)[part],
                             err));
    return DQ_OK;
}

dq_status row_keys_spell(struct arena *arena, const struct plan *plan, const struct sample *sample,
                         size_t budget, struct key_set *out, struct dq_error *err)
{
    size_t count = sample_count(sample);
    struct arena scratch = {0};
    struct buffer key = {0};
    struct vector *parts = NULL;
    *out = (struct key_set){.keys = ARENA_RAW(arena, const char *, count)};
    dq_status rc = out->keys ? unpack_keys(&scratch, plan, sample, &parts, err) : dq_no_memory(err);
    for (size_t spent = 0; rc == DQ_OK && out->count < count && spent < budget; out->count++) {
        key.size = 0;
        for (size_t part = 0; part < plan->n_key; part++) {
            buffer_puts(&key, part ? "," : "");
            spell_value(&key, key_column(plan, part), &parts[part], out->count);
        }
        spent += sample_contents(sample, out->count).size;
        out->keys[out->count] = key.failed ? NULL : arena_copy(arena, key.data, key.size);
        rc = out->keys[out->count] ? DQ_OK : dq_no_memory(err);
    }
    out->capped = sample->capped || out->count < count;
    if (rc == DQ_OK)
        key_set_normalize(out);
    buffer_free(&key);
    arena_free(&scratch);
    return rc;
}

/* Types that spell equal values alike share a class, so that widening a key changes nothing. */
static json_t *key_class(const struct shaped_column *column)
{
    const struct type *type = &column->type;
    struct buffer class = {0};
    buffer_puts(&class, column->sensitive ? "hashed " : "");
    if (type_is_integer(type) || type_is_text(type))
        buffer_puts(&class, type_is_text(type) ? "text" : "integer");
    else if (type_is_temporal(type))
        buffer_printf(&class, "%s%s", type_name(type->id), type->zone ? " in UTC" : "");
    else
        type_format(&class, type);
    return dq_json_from_buffer(&class);
}

dq_status evidence_key(struct arena *arena, const struct plan *plan, json_t **out,
                       struct dq_error *err)
{
    *out = plan->n_key > 0 ? arena_keep(arena, json_array()) : NULL;
    for (size_t part = 0; part < plan->n_key; part++) {
        const struct shaped_column *column = key_column(plan, part);
        if (json_array_append_new(
                *out, json_pack("[oo]", dq_json_from_text(column->name), key_class(column))) != 0)
            return dq_no_memory(err);
    }
    return DQ_OK;
}
