/* A key's code chains one hash for each value. An integer counts as itself and text as its bytes,
 * which costs next to nothing for each row; any other value goes by its spelling. A sensitive value
 * is its digest from the start: in the code that picks the sample, and in a packed key, which a
 * share sends to another process. */
#include "engine/execute/evidence/row_keys.h"

#include "db/secret.h"
#include "engine/execute/evidence/evidence.h"
#include "model/base/hash.h"

static const struct type digest_type = {.id = TYPE_INT64};

static const struct shaped_column *key_column(const struct plan *plan, size_t part)
{
    return &plan->columns[plan->key[part]];
}

/* What the next value's hash is added to. The code of no values is 0. */
static uint64_t chain(uint64_t code)
{
    return hash_mix(code) + UINT64_C(0x9E3779B97F4A7C15);
}

static uint64_t spelling_hash(const struct vector *vector, size_t row, struct buffer *spelling)
{
    spelling->size = 0;
    vector_write_json(spelling, vector, row);
    return hash_bytes(buffer_bytes(spelling));
}

bool row_keys_are_kept(const struct plan *plan)
{
    return plan->n_key > 0 && (plan->secret || !plan_key_is_sensitive(plan));
}

static inline uint64_t value_hash(const struct plan *plan, size_t part, const struct vector *vector,
                                  size_t row, struct buffer *spelling)
{
    if (key_column(plan, part)->sensitive)
        return secret_digest(plan->secret, spelling_hash(vector, row, spelling));
    if (!vector_is_null(vector, row)) {
        if (type_is_text(vector->type))
            return hash_bytes(vector->texts[row]);
        if (type_is_integer(vector->type))
            return type_storage(vector->type) == STORAGE_INT ? (uint64_t)vector->ints[row]
                                                             : (uint64_t)vector->wides[row];
    }
    return spelling_hash(vector, row, spelling);
}

static void add_values(const struct plan *plan, size_t part, const struct vector *vector,
                       const uint32_t *rows, size_t count, uint64_t *codes, struct buffer *spelling)
{
    bool plain = !key_column(plan, part)->sensitive && !vector->valid &&
                 type_is_integer(vector->type) && type_storage(vector->type) == STORAGE_INT;
    const int64_t *ints = plain ? vector->ints : NULL;
    for (size_t i = 0; plain && i < count; i++)
        codes[i] += (uint64_t)ints[rows ? rows[i] : i];
    for (size_t i = 0; !plain && i < count; i++)
        codes[i] += value_hash(plan, part, vector, rows ? rows[i] : i, spelling);
}

dq_status row_keys_code(const struct plan *plan, const struct batch *batch, const uint32_t *rows,
                        size_t count, uint64_t *codes, struct dq_error *err)
{
    struct buffer spelling = {0};
    for (size_t part = 0; part < plan->n_key; part++) {
        for (size_t i = 0; i < count; i++)
            codes[i] = part > 0 ? chain(codes[i]) : chain(0);
        add_values(plan, part, &batch->columns[plan->key[part]], rows, count, codes, &spelling);
    }
    dq_status rc = buffer_status(&spelling, err);
    buffer_free(&spelling);
    return rc;
}

static dq_status spelled_value_hash(const struct shaped_column *column, struct bytes value,
                                    uint64_t *hash, struct dq_error *err)
{
    wide_int integer = 0;
    bool is_text = type_is_text(&column->type) && value.size >= 2 && value.data[0] == '"';
    if (column->sensitive)
        return key_parse_digest(value, hash) ? DQ_OK : dq_fail(err, "a stored key is damaged");
    if (type_is_integer(&column->type) && parse_wide(value, &integer)) {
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

dq_status row_key_code_spelled(const struct plan *plan, const char *key, uint64_t *code,
                               struct dq_error *err)
{
    *code = 0;
    for (size_t part = 0; part < plan->n_key; part++) {
        struct bytes value = key_take_value(&key);
        uint64_t value_hash = 0;
        DQ_TRY(spelled_value_hash(key_column(plan, part), value, &value_hash, err));
        *code = chain(*code) + value_hash;
    }
    return DQ_OK;
}

void row_key_pack(struct buffer *out, const struct plan *plan, const struct batch *batch,
                  size_t row)
{
    struct buffer spelling = {0};
    for (size_t part = 0; part < plan->n_key; part++) {
        const struct vector *vector = &batch->columns[plan->key[part]];
        if (key_column(plan, part)->sensitive) {
            int64_t digest = (int64_t)value_hash(plan, part, vector, row, &spelling);
            vector_encode(out, &(struct vector){.type = &digest_type, .length = 1, .ints = &digest},
                          0);
        } else {
            vector_encode(out, vector, row);
        }
    }
    out->failed |= spelling.failed;
    buffer_free(&spelling);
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
    for (size_t part = 0; part < plan->n_key; part++) {
        const struct shaped_column *column = key_column(plan, part);
        DQ_TRY(vector_decode(scratch, column->sensitive ? &digest_type : &column->type, packed,
                             count, &(*parts)[part], err));
    }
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
            if (key_column(plan, part)->sensitive)
                key_put_digest(&key, (uint64_t)parts[part].ints[out->count]);
            else
                vector_write_json(&key, &parts[part], out->count);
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
    buffer_puts(&class, column->sensitive ? KEY_CLASS_HASHED : "");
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
    return key_name_secret(*out, plan->secret ? plan->secret->id : NULL, err);
}
