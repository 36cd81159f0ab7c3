/* Packed measures, which a history may hold in any state. They are judged beside themselves and
 * beside those of a real table. */
#include "model/triage/observe.h"
#include "model/watch/judge.h"
#include "tests/fuzz/targets.h"

static void judge(struct arena *arena, const struct measures *earlier, const struct measures *other,
                  struct measures *now)
{
    struct baseline baseline = {.now = observe_label("2026-12-31", now), .count = BASELINE_DAYS};
    struct dq_error err;
    json_t *anomalies = NULL;
    for (size_t i = 0; i < baseline.count; i++) {
        const char *label = arena_printf(arena, "2026-12-%02zu", i + 1);
        baseline.earlier[i] = observe_label(label, i % 9 == 8 ? other : earlier);
        baseline.earlier[i].is_recent = true;
    }
    fuzz_require(anomalies_find(arena, &baseline, now, &anomalies, &err) == DQ_OK,
                 "any measures can be judged");
}

bool fuzz_measures(struct fuzz_input input)
{
    static struct run *table;
    struct arena arena = {0};
    struct measures measures;
    struct dq_error err = {0};
    if (!table)
        table = fuzz_validate(FUZZ_TABLE, fuzz_table_schema()->document);
    fuzz_require(table, "the table can be measured");
    bool accepted = fuzz_accepted(measures_unpack(&arena, input.bytes, &measures, &err), &err);
    if (accepted) {
        judge(&arena, &measures, table->measures, table->measures);
        judge(&arena, table->measures, &measures, &measures);
    }
    arena_free(&arena);
    return accepted;
}
