#include "model/run/options.h"

#include <ctype.h>
#include <stddef.h>
#include <strings.h>

#include "model/base/members.h"

#define AT(member) .offset = offsetof(struct request, member)

const struct request_option request_options[] = {
    {"schema_path", OPTIONS_SCHEMA, OPTION_TEXT, AT(schema_path), "schema", "FILE",
     "use this schema: native, pandera or Great Expectations"},
    {"asset", OPTIONS_NAMES, OPTION_TEXT, AT(asset), "asset", "NAME",
     "record it under this asset; default: the schema's name"},
    {"partition", OPTIONS_NAMES, OPTION_TEXT, AT(partition), "partition", "LABEL",
     "record it under this label, such as 2026-12-01T03"},
    {"table", OPTIONS_READER, OPTION_TEXT, AT(source.table), "table", "NAME",
     "read this table or view of a database"},
    {"query", OPTIONS_READER, OPTION_TEXT, AT(source.query), "query", "SELECT",
     "read these rows of a database instead"},
    {"query_partition", OPTIONS_READER, OPTION_TEXT, AT(source.query_partition), "query-partition",
     "VALUE", "bind {partition} in the query; default: the partition"},
    {"at_version", OPTIONS_READER, OPTION_TEXT, AT(source.at_version), "at-version", "N",
     "read a Delta table as it was; default: as it is"},
    {"delimiter", OPTIONS_READER, OPTION_TEXT, AT(source.delimiter), "delimiter", "CHAR",
     "split CSV at this character; default: detected"},
    {"encoding", OPTIONS_READER, OPTION_TEXT, AT(source.encoding), "encoding", "NAME",
     "read text in this encoding; default: UTF-8"},
    {"dialect", OPTIONS_JUDGING, OPTION_TEXT, AT(dialect), "dialect", "NAME",
     "read the schema as this dialect; default: detected"},
    {"cast", OPTIONS_JUDGING, OPTION_FLAG, AT(cast), "cast", NULL,
     "cast columns to the schema's types"},
    {"where", OPTIONS_JUDGING, OPTION_TEXT, AT(filter.where), "where", "EXPRESSION",
     "judge only the rows for which this is true"},
    {"keep_latest", OPTIONS_JUDGING, OPTION_OBJECT, AT(filter.keep_latest), "keep-latest", "JSON",
     "judge only each key's latest row: {\"key\": [COLUMN...], \"by\": COLUMN}"},
    {"depth", OPTIONS_SCOPE, OPTION_CHOICE, AT(structure_only), "depth", "data|schema",
     "check the rows too, or only columns and types; default: data"},
    {"tags", OPTIONS_SCOPE, OPTION_TEXTS, AT(tags), "tag", "KEY:VALUE",
     "run only the rules with this tag"},
    {"tag_mode", OPTIONS_SCOPE, OPTION_CHOICE, AT(all_tags), "tag-mode", "any|all",
     "ask for any of the tags, or for all; default: any"},
    {"allow_skipped", OPTIONS_LENIENCE, OPTION_FLAG, AT(allow_skipped), "allow-skipped", NULL,
     "accept a run in which a rule could not run"},
    {"pattern", OPTIONS_ORIGIN, OPTION_TEXT, AT(pattern)},
    {"labels", OPTIONS_LABELS, OPTION_PAIRS, AT(labels), "label", "KEY=VALUE",
     "record this with each run"},
    {"replace", OPTIONS_REPLACE, OPTION_FLAG, AT(replace), "replace", NULL,
     "drop the partition's earlier runs"},
    {"threads", OPTIONS_RESOURCES, OPTION_COUNT, AT(threads), "threads", "N",
     "use this many threads; default: one for each core"},
    {"memory", OPTIONS_RESOURCES, OPTION_SIZE, AT(memory), "memory", "SIZE",
     "spill keys to $TMPDIR past this size, such as 512M"},
    {"schema", OPTIONS_DOCUMENTS, OPTION_OBJECT, AT(schema)},
    {"schema_origin", OPTIONS_DOCUMENTS, OPTION_TEXT, AT(schema_origin)},
    {"metadata", OPTIONS_DOCUMENTS, OPTION_OBJECT, AT(metadata)},
    {"supplied", OPTIONS_DOCUMENTS, OPTION_OBJECT, AT(supplied)},
    {"spool", OPTIONS_DOCUMENTS, OPTION_FLAG, AT(source.spools)},
    {"notes", OPTIONS_DOCUMENTS, OPTION_TEXTS, AT(notes)},
    {0},
};

void options_copy(const struct request *from, int groups, struct request *to)
{
    static const size_t sizes[] = {
        [OPTION_TEXT] = sizeof(const char *),    [OPTION_FLAG] = sizeof(bool),
        [OPTION_CHOICE] = sizeof(bool),          [OPTION_COUNT] = sizeof(size_t),
        [OPTION_SIZE] = sizeof(size_t),          [OPTION_TEXTS] = sizeof(const json_t *),
        [OPTION_PAIRS] = sizeof(const json_t *), [OPTION_OBJECT] = sizeof(const json_t *)};
    for (const struct request_option *option = request_options; option->key; option++) {
        if (option->group & groups)
            memcpy((char *)to + option->offset, (const char *)from + option->offset,
                   sizes[option->kind]);
    }
    request_bind_partition(to);
}

/* --- As JSON */

static struct bytes choice_word(const struct request_option *option, bool second)
{
    size_t bar = strcspn(option->argument, "|");
    return second ? bytes_of(option->argument + bar + 1) : (struct bytes){option->argument, bar};
}

static bool is_choice(const struct request_option *option, const json_t *value, bool second)
{
    return dq_json_is_text(value) && bytes_equal(dq_json_bytes(value), choice_word(option, second));
}

static dq_status check_value(const struct request_option *option, const json_t *value,
                             struct dq_error *err)
{
    static const enum member_kind kinds[] = {
        [OPTION_TEXT] = MEMBER_TEXT,    [OPTION_FLAG] = MEMBER_FLAG,
        [OPTION_COUNT] = MEMBER_COUNT,  [OPTION_SIZE] = MEMBER_COUNT,
        [OPTION_TEXTS] = MEMBER_TEXTS,  [OPTION_PAIRS] = MEMBER_PAIRS,
        [OPTION_OBJECT] = MEMBER_OBJECT};
    if (option->kind != OPTION_CHOICE)
        return member_check(value,
                            &(struct member){.key = option->key, .kind = kinds[option->kind]}, err);
    if (is_choice(option, value, false) || is_choice(option, value, true))
        return DQ_OK;
    struct bytes first = choice_word(option, false);
    return dq_fail(err, "'%s' must be \"%.*s\" or \"%s\"", option->key, (int)first.size, first.data,
                   choice_word(option, true).data);
}

/* `value` is of the option's kind. */
static void set_value(const struct request_option *option, const json_t *value,
                      struct request *request)
{
    void *member = (char *)request + option->offset;
    if (option->kind == OPTION_TEXT)
        *(const char **)member = dq_json_raw(value);
    else if (option->kind == OPTION_FLAG)
        *(bool *)member = json_is_true(value);
    else if (option->kind == OPTION_CHOICE)
        *(bool *)member = is_choice(option, value, true);
    else if (option->kind == OPTION_COUNT || option->kind == OPTION_SIZE)
        *(size_t *)member = (size_t)json_integer_value(value);
    else
        *(const json_t **)member = value;
    if (!request->source.query_partition)
        request_bind_partition(request);
}

/* A new value: null for the default, NULL if memory runs out. */
static json_t *get_value(const struct request_option *option, const struct request *request)
{
    const void *member = (const char *)request + option->offset;
    if (option->kind == OPTION_TEXT)
        return dq_json_from_text(*(const char *const *)member);
    if (option->kind == OPTION_FLAG)
        return *(const bool *)member ? json_true() : json_null();
    if (option->kind == OPTION_CHOICE)
        return *(const bool *)member ? dq_json_from_bytes(choice_word(option, true)) : json_null();
    if (option->kind == OPTION_COUNT || option->kind == OPTION_SIZE)
        return *(const size_t *)member ? json_integer((json_int_t) * (const size_t *)member)
                                       : json_null();
    const json_t *value = *(const json_t *const *)member;
    return json_array_size(value) + json_object_size(value) ? json_deep_copy(value) : json_null();
}

/* The bytes in one "", "K", "MB", "GiB" and so on; 0 for anything else. */
static double unit_size(const char *unit)
{
    static const char prefixes[] = "KMGT";
    const char *prefix = *unit ? strchr(prefixes, toupper((uint8_t)*unit)) : NULL;
    if (prefix)
        unit += unit[1] == 'i' ? 2 : 1;
    if (*unit && strcasecmp(unit, "B") != 0)
        return 0;
    return prefix ? (double)(UINT64_C(1024) << 10 * (prefix - prefixes)) : 1;
}

static dq_status parse_size(const char *word, json_t **out, struct dq_error *err)
{
    struct bytes number = {word, strspn(word, "0123456789.")};
    double size = 0;
    size = parse_double(number, &size) ? size * unit_size(word + number.size) : 0;
    if (size < 1 || size > (double)(SIZE_MAX / 4))
        return dq_fail(err, "takes a size such as 512M or 2G, not '%s'", word);
    *out = json_integer((json_int_t)size);
    return DQ_OK;
}

/* A size may be spelled as after its flag. */
static dq_status read_size_text(const struct request_option *option, const json_t *value,
                                struct request *request, struct dq_error *err)
{
    json_t *size = NULL;
    struct dq_error cause;
    if (parse_size(dq_json_text(value), &size, &cause) != DQ_OK)
        return dq_fail(err, "'%s' %s", option->key, cause.message);
    if (!size)
        return dq_no_memory(err);
    set_value(option, size, request);
    json_decref(size);
    return DQ_OK;
}

dq_status options_read(const json_t *object, int groups, struct request *request,
                       struct dq_error *err)
{
    for (const struct request_option *option = request_options; option->key; option++) {
        const json_t *value = dq_json_member(object, option->key);
        if (!value || !(option->group & groups))
            continue;
        if (option->kind == OPTION_SIZE && dq_json_text(value)) {
            DQ_TRY(read_size_text(option, value, request, err));
            continue;
        }
        DQ_TRY(check_value(option, value, err));
        set_value(option, value, request);
    }
    return DQ_OK;
}

dq_status options_write(const struct request *request, int groups, json_t *object,
                        struct dq_error *err)
{
    for (const struct request_option *option = request_options; option->key; option++) {
        json_t *value = option->group & groups ? get_value(option, request) : json_null();
        if (!json_is_null(value))
            DQ_TRY(dq_json_put(object, option->key, value, err));
    }
    return DQ_OK;
}

const json_t *options_keys(struct arena *arena, int groups)
{
    json_t *keys = arena_keep(arena, json_object());
    for (const struct request_option *option = request_options; option->key; option++) {
        if (option->group & groups && json_object_set_new(keys, option->key, json_true()) != 0)
            return NULL;
    }
    return keys;
}

/* --- As words of a command line */

static dq_status parse_pairs(const json_t *words, json_t **out, struct dq_error *err)
{
    *out = json_object();
    for (size_t i = 0; i < json_array_size(words); i++) {
        const char *word = dq_json_raw(json_array_get(words, i));
        size_t size = strcspn(word, "=");
        if (size == 0 || !word[size])
            return dq_fail(err, "takes KEY=VALUE, not '%s'", word);
        json_t *key = dq_json_from_bytes((struct bytes){word, size});
        dq_status rc =
            dq_json_put(*out, dq_json_text(key), dq_json_from_text(word + size + 1), err);
        json_decref(key);
        DQ_TRY(rc);
    }
    return DQ_OK;
}

/* The caller owns `*out`, also after a failure, whose message follows the option's name. */
static dq_status parse_words(const struct request_option *option, const json_t *words, json_t **out,
                             struct dq_error *err)
{
    const char *word = dq_json_raw(json_array_get(words, 0));
    int64_t count = 0;
    switch (option->kind) {
    case OPTION_FLAG:
        *out = json_true();
        return DQ_OK;
    case OPTION_COUNT:
        if (!parse_int64(bytes_of(word), &count) || count < 0)
            return dq_fail(err, "takes a whole number, not '%s'", word);
        *out = json_integer(count);
        return DQ_OK;
    case OPTION_SIZE:
        return parse_size(word, out, err);
    case OPTION_PAIRS:
        return parse_pairs(words, out, err);
    case OPTION_OBJECT:
        if (dq_json_parse(bytes_of(word), out, err) != DQ_OK || !json_is_object(*out))
            return dq_fail(err, "takes a JSON object, not '%s'", word);
        return DQ_OK;
    default:
        *out =
            json_incref(option->kind == OPTION_TEXTS ? (json_t *)words : json_array_get(words, 0));
        return DQ_OK;
    }
}

dq_status option_read_words(struct arena *arena, const struct request_option *option,
                            const json_t *words, struct request *request, struct dq_error *err)
{
    if (json_array_size(words) == 0)
        return DQ_OK;
    json_t *value = NULL;
    struct dq_error cause;
    dq_status rc = parse_words(option, words, &value, &cause);
    value = arena_keep(arena, value);
    if (rc == DQ_INVALID)
        return dq_fail(err, "--%s %s", option->flag, cause.message);
    if (rc != DQ_OK || !value)
        return dq_no_memory(err);
    set_value(option, value, request);
    return DQ_OK;
}

static dq_status write_words(const struct request_option *option, const json_t *value,
                             json_t *words, struct dq_error *err)
{
    bool repeats = option->kind == OPTION_TEXTS;
    for (size_t i = 0; i < (repeats ? json_array_size(value) : 1); i++) {
        DQ_TRY(dq_json_push(words, json_sprintf("--%s", option->flag), err));
        if (option->kind == OPTION_FLAG)
            break;
        struct buffer word = {0};
        dq_json_write_plain(&word, repeats ? json_array_get(value, i) : value);
        DQ_TRY(dq_json_push(words, dq_json_from_buffer(&word), err));
    }
    return DQ_OK;
}

dq_status options_write_words(const struct request *request, int groups, json_t *words,
                              struct dq_error *err)
{
    json_t *values = json_object();
    dq_status rc = options_write(request, groups, values, err);
    for (const struct request_option *option = request_options; rc == DQ_OK && option->key;
         option++) {
        const json_t *value = json_object_get(values, option->key);
        if (value && option->flag)
            rc = write_words(option, value, words, err);
    }
    json_decref(values);
    return rc;
}
