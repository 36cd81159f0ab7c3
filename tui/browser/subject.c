#include "tui/browser/subject.h"

/* Enough of it to find its partitions again. */
static bool own_incident(struct arena *arena, struct subject *subject)
{
    const struct incident *from = subject->incident;
    struct incident *to = ARENA_NEW(arena, struct incident, 1);
    if (!to)
        return false;
    *to = *from;
    to->cause = to->anomaly = NULL;
    to->members = NULL;
    to->expects = to->detail = NULL;
    to->waiver = (struct waiver){.id = from->waiver.id};
    subject->incident = to;
    return arena_own_text(arena, &to->asset) && arena_own_text(arena, &to->rule) &&
           arena_own_text(arena, &to->first) && arena_own_text(arena, &to->last);
}

static bool own_attempts(struct arena *arena, struct subject *subject)
{
    struct attempt *to = ARENA_NEW(arena, struct attempt, subject->n_attempts);
    for (size_t i = 0; to && i < subject->n_attempts; i++) {
        to[i] = subject->attempts[i];
        if (!arena_own_text(arena, &to[i].asset) || !arena_own_text(arena, &to[i].partition) ||
            !arena_own_text(arena, &to[i].error))
            return false;
    }
    subject->attempts = to;
    return to;
}

bool subject_copy(struct arena *arena, const struct subject *from, struct subject *to)
{
    *to = *from;
    return arena_own_text(arena, &to->asset) && arena_own_text(arena, &to->partition) &&
           arena_own_text(arena, &to->rule) && arena_own_text(arena, &to->text) &&
           arena_own_text(arena, &to->column) &&
           (!to->draft || (to->draft = draft_copy(arena, to->draft))) &&
           (!to->incident || own_incident(arena, to)) && (!to->attempts || own_attempts(arena, to));
}

struct subject *subjects_copy(struct arena *arena, const struct subject *from, size_t count)
{
    struct subject *to = ARENA_NEW(arena, struct subject, count);
    for (size_t i = 0; to && i < count; i++) {
        if (!subject_copy(arena, &from[i], &to[i]))
            return NULL;
    }
    return to;
}

struct subject subject_of_run(const struct run *run)
{
    return (struct subject){
        .asset = run->asset, .has_partition = true, .partition = run->partition, .run = run->id};
}

const char *label_text(const char *label)
{
    return label ? label : "-";
}
