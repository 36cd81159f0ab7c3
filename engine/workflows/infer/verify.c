/* The proposals are run on the partitions that they came from, so that what is handed over has
 * been seen to pass. */
#include "engine/dialects/dialects.h"
#include "engine/workflows/infer/study.h"
#include "model/base/members.h"

/* A check goes last among its column's, so no rule that was there gets another id. */
static dq_status add_check(struct study *study, json_t *document, const struct proposal *proposal)
{
    json_t *owner = document;
    if (proposal->column && proposal->column->declared)
        owner = json_array_get(dq_json_member(document, "columns"),
                               (size_t)(proposal->column->declared - study->schema->columns));
    if (!dq_json_member(owner, "checks"))
        DQ_TRY(dq_json_put(owner, "checks", json_array(), study->err));
    return dq_json_push(dq_json_member(owner, "checks"), json_incref(proposal->check), study->err);
}

/* Jansson's deep copy leaves out what it has no memory for, which would be a looser schema. */
static dq_status copy_document(struct study *study, json_t **out)
{
    struct buffer text = {0};
    dq_json_write(&text, study->schema->document, DQ_JSON_COMPACT);
    dq_status rc = buffer_status(&text, study->err);
    if (rc == DQ_OK)
        rc = dq_json_parse(buffer_bytes(&text), out, study->err);
    buffer_free(&text);
    return rc;
}

/* The present schema with those of `proposals` that still stand. The caller owns `*out`. */
static dq_status compose(struct study *study, const struct proposal *proposals, size_t count,
                         json_t **out)
{
    dq_status rc = copy_document(study, out);
    for (size_t i = 0; rc == DQ_OK && i < count; i++) {
        if (!proposals[i].is_dropped)
            rc = add_check(study, *out, &proposals[i]);
    }
    return rc;
}

/* Replaces `*schema`. */
static dq_status load(struct study *study, const struct proposal *proposals, size_t count,
                      struct schema **schema)
{
    json_t *document = NULL;
    schema_free(*schema);
    *schema = NULL;
    dq_status rc = compose(study, proposals, count, &document);
    if (rc == DQ_OK)
        rc = schema_from_json(document, "native", NULL, schema, study->err);
    json_decref(document);
    return rc;
}

static const char *rule_id(struct arena *arena, const struct proposal *proposal)
{
    const char *name = member_text(proposal->check, "name");
    return proposal->column ? arena_printf(arena, "%s|%s", proposal->column->name, name) : name;
}

static dq_status drop(struct study *study, struct proposal *proposal, const char *why,
                      const char *detail)
{
    const char *id = rule_id(&study->arena, proposal);
    proposal->is_dropped = true;
    if (proposal->key_width > 0)
        return DQ_OK;
    return study_note(study,
                      id ? arena_printf(&study->arena, "left out %s, which %s %s", id, why, detail)
                         : NULL);
}

/* A check can suit a column's values and not the type that is declared for it. */
static dq_status load_suitable(struct study *study, struct schema **schema)
{
    size_t count = 0;
    struct proposal *proposals = study_proposals(study, &count);
    dq_status rc = load(study, proposals, count, schema);
    if (rc != DQ_INVALID)
        return rc;
    for (size_t i = 0; i < count; i++) {
        rc = proposals[i].is_dropped ? DQ_OK : load(study, &proposals[i], 1, schema);
        if (rc == DQ_INVALID)
            rc = drop(study, &proposals[i], "does not suit the schema:", study->err->message);
        DQ_TRY(rc);
    }
    return load(study, proposals, count, schema);
}

/* Pairs have one name, so each but the first has a number until only one is left. */
static const struct rule_result *find_result(struct run *run, const struct proposal *proposal,
                                             const char *id)
{
    for (size_t i = 0; proposal->key_width > 1 && i < run->n_rules; i++) {
        const struct rule_result *rule = &run->rules[i];
        const json_t *names = dq_json_member(proposal->check, "columns");
        if (strncmp(rule->id, id, strlen(id)) == 0 &&
            rule_reads(rule, dq_json_text(json_array_get(names, 0))) &&
            rule_reads(rule, dq_json_text(json_array_get(names, 1))))
            return rule;
    }
    return proposal->key_width > 1 ? NULL : run_find_rule(run, id);
}

static dq_status drop_failing(struct study *study, struct run *run, const char *label,
                              size_t *dropped)
{
    size_t count = 0;
    struct proposal *proposals = study_proposals(study, &count);
    for (size_t i = 0; i < count; i++) {
        if (proposals[i].is_dropped)
            continue;
        const char *id = rule_id(&run->arena, &proposals[i]);
        if (!id)
            return dq_no_memory(study->err);
        const struct rule_result *rule = find_result(run, &proposals[i], id);
        if (rule && (rule->status == RULE_PASSED || rule->inapplicable))
            continue;
        ++*dropped;
        DQ_TRY(drop(study, &proposals[i], "does not pass on", label));
    }
    return DQ_OK;
}

/* `*dropped` counts the proposals that it did not pass. */
static dq_status try_once(struct study *study, const struct good_partition *partition,
                          const struct schema *schema, size_t *dropped)
{
    struct run *recorded = NULL, *run = NULL;
    DQ_TRY(history_load_run(study->request->history, partition->run, HISTORY_HEADER, &recorded,
                            study->err));
    dq_status rc = study_read(study, recorded, schema, NULL, NULL, &run);
    if (rc == DQ_OK && run)
        rc = drop_failing(study, run, partition->label, dropped);
    if (rc == DQ_OK && (!run || (*dropped == 0 && run->status == RUN_FAILED)))
        rc = dq_fail(study->err, "%s could not be validated a second time: has its data changed?",
                     partition->label);
    run_free(run);
    run_free(recorded);
    return rc;
}

static dq_status try_partition(struct study *study, const struct good_partition *partition,
                               struct schema **schema)
{
    for (;;) {
        size_t dropped = 0;
        DQ_TRY(try_once(study, partition, *schema, &dropped));
        if (dropped == 0)
            return DQ_OK;
        DQ_TRY(load_suitable(study, schema));
    }
}

/* A pair is a key only where nothing simpler or likelier is. */
static void drop_needless_pairs(struct study *study)
{
    size_t count = 0;
    struct proposal *proposals = study_proposals(study, &count);
    bool has_key = false;
    for (size_t i = 0; i < count; i++) {
        proposals[i].is_dropped |= has_key && proposals[i].key_width > 1;
        has_key |= proposals[i].key_width > 0 && !proposals[i].is_dropped;
    }
}

dq_status study_try(struct study *study, json_t **out)
{
    struct schema *schema = NULL;
    size_t count = 0, parts = study->n_partitions;
    dq_status rc = load_suitable(study, &schema);
    for (size_t i = 0; rc == DQ_OK && i < parts; i++) {
        const struct good_partition *partition = &study->partitions[i];
        rc = progress_begin_part(study->request->progress, parts + i, 2 * parts, study->err);
        if (rc == DQ_OK && partition->was_read && !partition->is_left_out)
            rc = try_partition(study, partition, &schema);
    }
    schema_free(schema);
    DQ_TRY(rc);
    drop_needless_pairs(study);
    const struct proposal *proposals = study_proposals(study, &count);
    return compose(study, proposals, count, out);
}
