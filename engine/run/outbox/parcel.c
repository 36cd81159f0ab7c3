/* Each struct is a table of fields, which writing and reading share. Measures, keys and sampled
 * rows have the forms that a history keeps. */
#include "engine/run/outbox/run_file.h"

#include <sodium.h>

#include "model/base/encodings.h"
#include "model/base/members.h"
#include "model/watch/measures.h"

#define FIELD(type, name, field_kind, json_kind, is_required)                                      \
    {                                                                                              \
        {.key = #name, .kind = (json_kind), .required = (is_required)}, field_kind,                \
            offsetof(struct type, name)                                                            \
    }
#define NAME(type, name) FIELD(type, name, FIELD_TEXT, MEMBER_TEXT, true)
#define TEXT(type, name) FIELD(type, name, FIELD_TEXT, MEMBER_TEXT, false)
#define FLAG(type, name) FIELD(type, name, FIELD_FLAG, MEMBER_FLAG, true)
#define COUNT(type, name) FIELD(type, name, FIELD_COUNT, MEMBER_COUNT, false)
#define NUMBER(type, name) FIELD(type, name, FIELD_COUNT, MEMBER_COUNT, true)
#define SHARE(type, name) FIELD(type, name, FIELD_SHARE, MEMBER_NUMBER, true)
#define HASH(type, name) FIELD(type, name, FIELD_HASH, MEMBER_NUMBER, true)
#define VALUE(type, name, json_kind) FIELD(type, name, FIELD_JSON, json_kind, false)

/* So that no sum of counts in a history overflows. */
static const int64_t count_limit = INT64_C(1) << 52;

struct field {
    struct member member;
    enum field_kind {
        FIELD_TEXT,  /* const char * */
        FIELD_FLAG,  /* bool */
        FIELD_COUNT, /* int64_t, from 0 or COUNT_UNKNOWN */
        FIELD_SHARE, /* double, from 0 to 1 */
        FIELD_HASH,  /* uint64_t */
        FIELD_JSON,  /* json_t * */
    } kind;
    size_t offset;
};

static const struct field run_fields[] = {
    NAME(run, asset),
    TEXT(run, partition),
    NUMBER(run, time),
    NUMBER(run, duration_ms),
    FLAG(run, partial),
    COUNT(run, rows),
    COUNT(run, failed_rows),
    TEXT(run, error),
    NAME(run, version),
    VALUE(run, labels, MEMBER_PAIRS),
    VALUE(run, notes, MEMBER_TEXTS),
    VALUE(run, options, MEMBER_OBJECT),
    VALUE(run, extra, MEMBER_OBJECT),
    VALUE(run, schema, MEMBER_OBJECT),
    TEXT(run, schema_path),
    VALUE(run, metadata, MEMBER_OBJECT),
    TEXT(run, report),
    VALUE(run, source.paths, MEMBER_TEXTS),
    VALUE(run, source.options, MEMBER_OBJECT),
    COUNT(run, source.size),
    TEXT(run, source.hash),
    TEXT(run, source.version),
    VALUE(run, backfill.labels, MEMBER_TEXTS),
    VALUE(run, key, MEMBER_LIST),
    {.offset = 0},
};

static const struct field rule_fields[] = {
    NAME(rule_result, id),
    TEXT(rule_result, column),
    TEXT(rule_result, expects),
    VALUE(rule_result, columns, MEMBER_TEXTS),
    VALUE(rule_result, definition, MEMBER_OBJECT),
    HASH(rule_result, definition_hash),
    FLAG(rule_result, inapplicable),
    COUNT(rule_result, failed),
    COUNT(rule_result, tested),
    VALUE(rule_result, observed, MEMBER_ANY),
    TEXT(rule_result, reason),
    VALUE(rule_result, cause, MEMBER_LIST),
    SHARE(rule_result, cause_share_of_failures),
    SHARE(rule_result, cause_share_of_rows),
    VALUE(rule_result, second_cause, MEMBER_LIST),
    {.offset = 0},
};

static const struct field evidence_fields[] = {
    VALUE(rule_evidence, rows, MEMBER_LIST),
    VALUE(rule_evidence, values, MEMBER_LIST),
    FLAG(rule_evidence, keys.capped),
    {.offset = 0},
};

static const struct field column_fields[] = {
    NAME(column_profile, name),
    TEXT(column_profile, type),
    COUNT(column_profile, nulls),
    VALUE(column_profile, min, MEMBER_ANY),
    VALUE(column_profile, max, MEMBER_ANY),
    FLAG(column_profile, sensitive),
    {.offset = 0},
};

/* --- Writing. As with json_pack, a NULL anywhere makes the whole NULL. */

static json_t *field_to_json(enum field_kind kind, const void *at)
{
    switch (kind) {
    case FIELD_TEXT:
        return dq_json_from_text(*(const char *const *)at);
    case FIELD_FLAG:
        return json_boolean(*(const bool *)at);
    case FIELD_COUNT:
        return count_to_json(*(const int64_t *)at);
    case FIELD_SHARE:
        return dq_json_from_double(*(const double *)at);
    case FIELD_HASH:
        return json_integer((json_int_t) * (const uint64_t *)at);
    default:
        return json_incref(*(json_t *const *)at);
    }
}

/* Adds the fields to `object`, which it takes over. */
static json_t *with_fields(json_t *object, const struct field *fields, const void *from)
{
    for (const struct field *field = fields; field->member.key; field++) {
        const void *at = (const char *)from + field->offset;
        if (field->kind == FIELD_JSON && !*(json_t *const *)at)
            continue;
        if (json_object_set_new(object, field->member.key, field_to_json(field->kind, at)) != 0) {
            json_decref(object);
            return NULL;
        }
    }
    return object;
}

static json_t *evidence_to_json(const struct rule_evidence *evidence)
{
    struct buffer keys = {0};
    if (!evidence)
        return json_null();
    key_set_pack(&keys, &evidence->keys);
    return with_fields(json_pack("{so}", "keys", dq_json_from_buffer(&keys)), evidence_fields,
                       evidence);
}

static json_t *rule_to_json(const struct rule_result *rule)
{
    return with_fields(json_pack("{ss so}", "status", rule_status_name(rule->status), "evidence",
                                 evidence_to_json(rule->evidence)),
                       rule_fields, rule);
}

static json_t *packed_measures(const struct measures *measures)
{
    struct buffer packed = {0}, text = {0};
    if (!measures)
        return json_null();
    measures_pack(&packed, measures);
    text.failed = packed.failed;
    base64_encode(&text, buffer_bytes(&packed));
    buffer_free(&packed);
    return dq_json_from_buffer(&text);
}

json_t *parcel_to_json(struct parcel parcel)
{
    const struct run *run = parcel.run;
    json_t *rules = json_array(), *columns = json_array();
    for (size_t i = 0; i < run->n_rules; i++)
        dq_json_collect(&rules, rule_to_json(&run->rules[i]));
    for (size_t i = 0; i < run->n_columns; i++)
        dq_json_collect(&columns, with_fields(json_object(), column_fields, &run->columns[i]));
    return with_fields(json_pack("{ss si sb so so so}", "status", run_status_name(run->status),
                                 "micros", (int)run->micros, "replace", parcel.replace, "rules",
                                 rules, "columns", columns, "measures",
                                 packed_measures(run_finished(run->status) ? run->measures : NULL)),
                       run_fields, run);
}

/* --- Reading. The run borrows from the JSON. A key that is not known is passed over. */

/* False if it is out of range. `value` may be NULL, which leaves a JSON field as it is. */
static bool set_field(enum field_kind kind, json_t *value, void *at)
{
    switch (kind) {
    case FIELD_TEXT:
        *(const char **)at = dq_json_text(value);
        return true;
    case FIELD_FLAG:
        *(bool *)at = json_is_true(value);
        return true;
    case FIELD_COUNT:
        *(int64_t *)at = value ? json_integer_value(value) : COUNT_UNKNOWN;
        return *(int64_t *)at <= count_limit;
    case FIELD_SHARE:
        *(double *)at = dq_json_to_double(value);
        return *(double *)at >= 0 && *(double *)at <= 1;
    case FIELD_HASH:
        *(uint64_t *)at = (uint64_t)json_integer_value(value);
        return json_is_integer(value);
    default:
        *(json_t **)at = value ? value : *(json_t **)at;
        return true;
    }
}

static dq_status read_fields(const json_t *object, const struct field *fields, void *to,
                             struct dq_error *err)
{
    for (const struct field *field = fields; field->member.key; field++) {
        json_t *value = json_object_get(object, field->member.key);
        if (json_is_null(value) && field->member.kind != MEMBER_ANY)
            value = NULL;
        DQ_TRY(member_check(value, &field->member, err));
        if (!set_field(field->kind, value, (char *)to + field->offset))
            return dq_fail(err, "'%s' is out of range", field->member.key);
    }
    return DQ_OK;
}

static dq_status demand(const json_t *object, const char *key, enum member_kind kind,
                        const json_t **out, struct dq_error *err)
{
    *out = dq_json_member(object, key);
    return member_check(*out, &(struct member){.key = key, .kind = kind, .required = true}, err);
}

static dq_status read_evidence(struct arena *arena, const json_t *json, struct rule_result *rule,
                               struct dq_error *err)
{
    const json_t *keys = NULL;
    if (!(rule->evidence = ARENA_NEW(arena, struct rule_evidence, 1)))
        return dq_no_memory(err);
    DQ_TRY(read_fields(json, evidence_fields, rule->evidence, err));
    DQ_TRY(demand(json, "keys", MEMBER_TEXT, &keys, err));
    return key_set_unpack(arena, dq_json_bytes(keys), &rule->evidence->keys, err);
}

static dq_status read_rule(struct arena *arena, const json_t *json, struct rule_result *rule,
                           struct dq_error *err)
{
    const json_t *evidence = dq_json_member(json, "evidence");
    DQ_TRY(read_fields(json, rule_fields, rule, err));
    while (!dq_json_is_word(dq_json_member(json, "status"), rule_status_name(rule->status))) {
        if (rule->status++ == RULE_SKIPPED)
            return dq_fail(err, "'status' is none that a rule has");
    }
    return evidence ? read_evidence(arena, evidence, rule, err) : DQ_OK;
}

static dq_status read_lists(const json_t *json, struct run *run, struct dq_error *err)
{
    const json_t *rules = NULL, *columns = NULL;
    DQ_TRY(demand(json, "rules", MEMBER_LIST, &rules, err));
    DQ_TRY(demand(json, "columns", MEMBER_LIST, &columns, err));
    run->rules = ARENA_NEW(&run->arena, struct rule_result, json_array_size(rules));
    run->columns = ARENA_NEW(&run->arena, struct column_profile, json_array_size(columns));
    if (!run->rules || !run->columns)
        return dq_no_memory(err);
    dq_status rc = DQ_OK;
    for (size_t i = 0; rc == DQ_OK && i < json_array_size(rules); i++) {
        rc = read_rule(&run->arena, json_array_get(rules, i), &run->rules[run->n_rules++], err);
        if (rc == DQ_INVALID)
            dq_error_prefix(err, "rule %zu", i + 1);
    }
    for (size_t i = 0; rc == DQ_OK && i < json_array_size(columns); i++) {
        rc = read_fields(json_array_get(columns, i), column_fields, &run->columns[run->n_columns++],
                         err);
        if (rc == DQ_INVALID)
            dq_error_prefix(err, "column %zu", i + 1);
    }
    return rc;
}

/* base64_decode would pass over what follows the padding. */
static dq_status read_measures(const json_t *json, struct run *run, struct dq_error *err)
{
    struct bytes text = dq_json_bytes(json);
    size_t size = 0;
    unsigned char *packed = ARENA_RAW(&run->arena, unsigned char, text.size);
    if (!packed || !(run->measures = ARENA_NEW(&run->arena, struct measures, 1)))
        return dq_no_memory(err);
    if (text.size == 0 || sodium_base642bin(packed, text.size, text.data, text.size, NULL, &size,
                                            NULL, sodium_base64_VARIANT_ORIGINAL) != 0)
        return dq_fail(err, "'measures' must be base64");
    return measures_unpack(&run->arena, (struct bytes){(const char *)packed, size}, run->measures,
                           err);
}

/* A small file can unpack to millions of empty objects, each of which takes hundreds of bytes. */
static dq_status check_size(struct bytes text, struct dq_error *err)
{
    enum { MILLIONS_OF_VALUES = 4 };
    size_t values = 0;
    bool is_quoted = false;
    for (size_t i = 0; i < text.size; i++) {
        char c = text.data[i];
        i += c == '\\';
        is_quoted ^= c == '"';
        values += !is_quoted && (c == ',' || c == '[' || c == '{');
    }
    if (values > MILLIONS_OF_VALUES * (size_t)1000000)
        return dq_fail(err, "the run has more than %d million values", MILLIONS_OF_VALUES);
    return DQ_OK;
}

dq_status parcel_parse(struct bytes text, struct parcel *parcel, struct dq_error *err)
{
    struct run *run = parcel->run;
    json_t *json = NULL;
    const json_t *micros = NULL, *replace = NULL;
    DQ_TRY(check_size(text, err));
    DQ_TRY(dq_json_parse(text, &json, err));
    if (!arena_keep(&run->arena, json))
        return dq_no_memory(err);
    DQ_TRY(read_fields(json, run_fields, run, err));
    DQ_TRY(demand(json, "micros", MEMBER_COUNT, &micros, err));
    DQ_TRY(demand(json, "replace", MEMBER_FLAG, &replace, err));
    run->micros = (int32_t)DQ_MIN(json_integer_value(micros), INT32_MAX);
    parcel->replace = json_is_true(replace);
    while (!dq_json_is_word(dq_json_member(json, "status"), run_status_name(run->status))) {
        if (run->status++ == RUN_INCOMPLETE)
            return dq_fail(err, "'status' is none that a run has");
    }
    DQ_TRY(read_lists(json, run, err));
    if (dq_json_member(json, "measures"))
        DQ_TRY(read_measures(dq_json_member(json, "measures"), run, err));
    DQ_TRY(parcel_check(run, err));
    return run->backfill.labels ? run_set_partitions(run, run->backfill.labels, err) : DQ_OK;
}
