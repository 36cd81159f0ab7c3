/* One line for a noisy rule, in place of one for each of its incidents. */
#include <inttypes.h>

#include "model/triage/incident.h"

/* Sets `groups[i]` to the place of each one's group, and counts the groups' members. */
static dq_status assign(struct arena *arena, struct incident_list list, size_t *groups,
                        struct incident_list *out, struct dq_error *err)
{
    json_t *places = arena_keep(arena, json_object());
    for (size_t i = 0; i < list.count; i++) {
        const struct incident *incident = &list.items[i];
        const char *key = arena_printf(arena, "%" PRIx64 " %" PRId64 " %zu %s", incident->series,
                                       incident->waiver.id, incident_is_absence(incident) ? i : 0,
                                       incident->asset);
        const json_t *known = key ? json_object_get(places, key) : NULL;
        groups[i] = known ? (size_t)json_integer_value(known) : out->count++;
        out->items[groups[i]].n_members++;
        if (!key ||
            json_object_set_new_nocheck(places, key, json_integer((json_int_t)groups[i])) != 0)
            return dq_no_memory(err);
    }
    return DQ_OK;
}

static void add_up(struct incident *group, const struct incident *members, size_t count)
{
    int64_t most = members->cause ? members->failed : INT64_MIN;
    *group = *members;
    group->members = members;
    group->n_members = count;
    for (const struct incident *earlier = members + 1; earlier < members + count; earlier++) {
        group->id = group->origin = 0;
        group->first = earlier->first;
        group->opened = DQ_MIN(group->opened, earlier->opened);
        group->partitions += earlier->partitions;
        group->failed = count_add(group->failed, earlier->failed);
        group->is_shared |= earlier->is_shared;
        if (json_array_size(earlier->cause) > 0 && earlier->failed > most) {
            group->cause = earlier->cause;
            most = earlier->failed;
        }
    }
}

dq_status incidents_group(struct arena *arena, struct incident_list *list, struct dq_error *err)
{
    struct incident_list out = {ARENA_NEW(arena, struct incident, list->count), 0};
    struct incident *members = ARENA_NEW(arena, struct incident, list->count);
    size_t *groups = ARENA_NEW(arena, size_t, list->count);
    size_t *ends = ARENA_NEW(arena, size_t, list->count);
    if (!out.items || !members || !groups || !ends)
        return dq_no_memory(err);
    DQ_TRY(assign(arena, *list, groups, &out, err));
    for (size_t i = 1; i < out.count; i++)
        ends[i] = ends[i - 1] + out.items[i - 1].n_members;
    for (size_t i = 0; i < list->count; i++)
        members[ends[groups[i]]++] = list->items[i];
    for (size_t i = 0; i < out.count; i++)
        add_up(&out.items[i], members + ends[i] - out.items[i].n_members, out.items[i].n_members);
    *list = out;
    return DQ_OK;
}
