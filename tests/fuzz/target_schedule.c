/* A schedule, as a project file or a history holds it. */
#include "model/triage/overdue.h"
#include "tests/fuzz/targets.h"

static void judge(struct arena *arena, const struct schedule *schedule, const char *label)
{
    const int64_t now = 1800000000;
    struct dq_error err;
    struct incident late = {.asset = "fuzz"};
    struct last_arrival last = {label, now - 40000000, true};
    struct overdue overdue = overdue_at(schedule, last, now);
    if (overdue.gap.step != 0 && overdue_is_due(schedule, last, overdue.gap) &&
        fuzz_accepted(overdue_describe(arena, schedule, last, overdue.gap, &late, &err), &err))
        fuzz_require(late.partitions > 0, "lateness is on some partition");
}

bool fuzz_schedule(struct fuzz_input input)
{
    struct arena arena = {0};
    struct dq_error err = {0};
    struct schedule schedule, again;
    json_t *written = NULL;
    bool accepted =
        fuzz_accepted(dq_json_parse(input.bytes, &written, &err), &err) &&
        fuzz_accepted(schedule_read(&arena, arena_keep(&arena, written), &schedule, &err), &err);
    if (accepted) {
        json_t *spelled = arena_keep(&arena, schedule_to_json(&schedule));
        fuzz_require(schedule_read(&arena, spelled, &again, &err) == DQ_OK &&
                         again.step == schedule.step && again.within == schedule.within &&
                         again.days_off == schedule.days_off &&
                         again.n_exceptions == schedule.n_exceptions,
                     "a schedule is spelled so that it reads back");
        judge(&arena, &schedule, NULL);
        judge(&arena, &schedule, "2026-01-31");
        judge(&arena, &schedule, "2026-03-01T05:30+05:30");
    }
    arena_free(&arena);
    return accepted;
}
