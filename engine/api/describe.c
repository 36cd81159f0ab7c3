/* The calls that read no data: a schema, its checks, and the registry. */
#include "engine/api/handle.h"
#include "engine/rules/reference.h"
#include "engine/rules/registry.h"

typedef json_t *schema_view(const struct schema *schema);

static dq_status answer_with_view(struct api_call *call, schema_view *view, struct dq_error *err)
{
    struct schema *schema = NULL;
    DQ_TRY(api_complete_request(call, err));
    DQ_TRY(validate_load_schema(&call->request, &schema, err));
    dq_status rc = api_answer(call, view(schema), err);
    schema_free(schema);
    return rc;
}

static json_t *view_document(const struct schema *schema)
{
    return json_incref(schema->document);
}

static dq_status call_schema(struct api_call *call, struct dq_error *err)
{
    return answer_with_view(call, view_document, err);
}

enum dqview_status dqview_schema(struct dqview *handle, const char *request)
{
    return api_run((struct api_call){.handle = handle}, request, call_schema);
}

static void list_checks(json_t **list, const struct schema_check *checks, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const struct schema_check *check = &checks[i];
        json_t *item =
            json_pack("{ss ss? ss? ss?}", "id", check->id, "expects", check->expects, "description",
                      check->description, "skip", check->kind == CHECK_SKIP ? check->text : NULL);
        dq_json_collect(list, item);
    }
}

/* The ids of the checks under a `pattern` depend on the data, so they are left out. */
static json_t *view_checks(const struct schema *schema)
{
    json_t *list = json_array();
    list_checks(&list, schema->checks, schema->n_checks);
    for (size_t i = 0; i < schema->n_columns; i++) {
        if (!schema->columns[i].pattern)
            list_checks(&list, schema->columns[i].checks, schema->columns[i].n_checks);
    }
    return list;
}

static dq_status call_checks(struct api_call *call, struct dq_error *err)
{
    return answer_with_view(call, view_checks, err);
}

enum dqview_status dqview_checks(struct dqview *handle, const char *request)
{
    return api_run((struct api_call){.handle = handle}, request, call_checks);
}

static dq_status call_rules(struct api_call *call, struct dq_error *err)
{
    struct registry registry = {.arena = &call->arena};
    const json_t *packs = dq_json_member(call->keys, "rule_packs");
    json_t *entries = NULL;
    for (size_t i = 0; i < json_array_size(packs); i++)
        DQ_TRY(registry_add_pack(&registry, dq_json_text(json_array_get(packs, i)), err));
    DQ_TRY(registry_list(&registry, &entries, err));
    return api_answer(call, reference_list(entries), err);
}

enum dqview_status dqview_rules(struct dqview *handle, const char *request)
{
    return api_run((struct api_call){.handle = handle}, request, call_rules);
}
