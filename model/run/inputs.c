#include "model/run/inputs.h"

#include "model/base/hash.h"
#include "model/base/members.h"

static uint64_t text_hash(const char *text)
{
    return text ? hash_bytes(bytes_of(text)) : 0;
}

struct source_record run_quarantined_source(const struct run *run)
{
    const json_t *source = dq_json_member(dq_json_member(run->extra, "quarantine"), "source");
    return (struct source_record){.paths = dq_json_member(source, "paths"),
                                  .options = dq_json_member(source, "options"),
                                  .size = COUNT_UNKNOWN,
                                  .hash = member_text(source, "hash")};
}

const char *run_data_hash(const struct run *run)
{
    const char *hash = run_quarantined_source(run).hash;
    return hash ? hash : run->source.hash;
}

int64_t run_table_version(const struct run *run)
{
    const json_t *version = json_object_get(run->extra, TABLE_VERSION_KEY);
    return json_is_integer(version) ? json_integer_value(version) : -1;
}

uint64_t run_filter_hash(const struct run *run)
{
    const json_t *latest = dq_json_member(run->options, "keep_latest");
    const json_t *key = dq_json_member(latest, "key");
    uint64_t hash = text_hash(member_text(latest, "by"));
    for (size_t i = 0; i < json_array_size(key); i++)
        hash = hash_mix(hash + text_hash(dq_json_text(json_array_get(key, i))));
    return hash ^ text_hash(member_text(run->options, "where"));
}

uint64_t run_rows_hash(const struct run *run)
{
    const char *hash = run_data_hash(run);
    return hash ? text_hash(hash) ^ run_filter_hash(run) : (uint64_t)run->id;
}

uint64_t run_lookup_hash(const struct run *run, const char *rule)
{
    const json_t *lookups = dq_json_member(run->extra, "lookups");
    for (size_t i = 0; i < json_array_size(lookups); i++) {
        const json_t *lookup = json_array_get(lookups, i);
        if (text_equal(member_text(lookup, "rule"), rule))
            return text_hash(member_text(lookup, "hash"));
    }
    return 0;
}
