/* A back-test's heat map. It always shows every partition, several to a column if it must. */
#include "model/triage/timeline.h"
#include "tui/views/views.h"

enum { FIXED_LINES = 3 };

/* Of those in one column, the highest rank is shown. */
struct map_cell {
    int rank;
    unsigned style;
    const char *text;
};

enum {
    RANK_NOTHING,
    RANK_PASSES,
    RANK_UNKNOWN,
    RANK_FAILS,
    RANK_LET_THROUGH = RANK_FAILS + HEAT_LEVELS,
    RANK_NEW
};

struct map {
    const struct backtest *backtest;
    struct time_axis axis;
    size_t stride; /* partitions in a column */
    struct map_cell *cells;
};

static void offer(struct map *map, size_t partition, struct map_cell cell)
{
    struct map_cell *held = &map->cells[partition / map->stride];
    if (cell.rank > held->rank)
        *held = cell;
}

static void write_line(struct map *map, bool is_rule, const char *label, struct styled *out)
{
    time_axis_start_line(out, &map->axis, is_rule ? STYLE_PLAIN : STYLE_DIM, label);
    for (size_t i = 0; i < map->axis.shown.count; i++) {
        const struct map_cell *cell = &map->cells[i];
        styled_repeat(out, cell->style, cell->text ? cell->text : " ",
                      is_rule ? map->axis.cell_width : 1);
        styled_repeat(out, STYLE_PLAIN, " ", is_rule ? 0 : map->axis.cell_width - 1);
        map->cells[i] = (struct map_cell){0};
    }
}

static const struct map_cell untested = {RANK_UNKNOWN, STYLE_DIM, "?"};

static struct map_cell rule_cell(const struct tried_cell *cell)
{
    enum rule_status before = cell->sides[BEFORE].status, after = cell->sides[AFTER].status;
    int64_t failed = cell->sides[AFTER].failed, tested = cell->sides[AFTER].tested;
    if (after == RULE_SKIPPED)
        return untested;
    if (after == RULE_PASSED)
        return before == RULE_SKIPPED
                   ? (struct map_cell){0}
                   : (struct map_cell){RANK_LET_THROUGH, STYLE_WARN, text_sign(SIGN_DOWN)};
    unsigned color = after == RULE_FAILED ? STYLE_BAD : STYLE_WARN;
    return (struct map_cell){(before == after ? RANK_FAILS : RANK_NEW) + heat_level(failed, tested),
                             before == after ? STYLE_DIM : color, heat_of(failed, tested)};
}

static void write_rule(struct map *map, const struct tried_rule *rule, struct styled *out)
{
    const struct backtest *backtest = map->backtest;
    const struct tried_cell *cells = (const struct tried_cell *)rule->cells.data;
    for (size_t i = 0; i < backtest->recorded.partitions.count; i++) {
        const struct tried_partition *tried = &backtest->tried[i];
        if (tried->state == TRIAL_TESTED && run_finished(tried->sides[AFTER]))
            offer(map, i, (struct map_cell){RANK_PASSES, STYLE_DIM, text_sign(SIGN_LINE)});
        else if (tried->state != TRIAL_PENDING)
            offer(map, i, untested);
    }
    for (size_t i = 0; i < rule->cells.size / sizeof *cells; i++)
        offer(map, cells[i].partition, rule_cell(&cells[i]));
    write_line(map, true, rule->id, out);
}

/* Both lines show the same partition of a column. */
static void write_verdicts(struct map *map, enum side side, struct styled *out)
{
    const struct backtest *backtest = map->backtest;
    for (size_t i = 0; i < backtest->recorded.partitions.count; i++) {
        const struct tried_partition *tried = &backtest->tried[i];
        bool is_tested = tried->state == TRIAL_TESTED;
        enum effect effect = tried_partition_effect(tried);
        enum run_status status = backtest->recorded.partitions.items[i].status;
        enum sign sign = run_sign(is_tested ? tried->sides[side] : status);
        struct map_cell cell = {RANK_UNKNOWN, sign_style(sign), text_sign(sign)};
        if (effect != EFFECTS)
            cell.rank = effect == LET_THROUGH ? RANK_LET_THROUGH : RANK_NEW;
        else if (is_tested)
            cell.rank = run_succeeded(tried->sides[AFTER]) ? RANK_PASSES : RANK_FAILS;
        else if (side == AFTER)
            cell = (struct map_cell){RANK_UNKNOWN, STYLE_DIM,
                                     tried->state == TRIAL_PENDING ? " " : "?"};
        offer(map, i, cell);
    }
    write_line(map, false, side == BEFORE ? "as recorded" : "would be", out);
}

static void write_map(struct map *map, const struct tried_rule *first, size_t lines,
                      struct styled *out)
{
    time_axis_write(out, &map->axis);
    if (first && lines > 0) {
        write_rule(map, first, out);
        lines--;
    }
    for (size_t i = 0; lines > 0 && i < backtest_count_edited(map->backtest); i++) {
        const struct tried_rule *rule = backtest_edited(map->backtest, i);
        if (rule != first && rule->cells.size > 0) {
            write_rule(map, rule, out);
            lines--;
        }
    }
    write_verdicts(map, BEFORE, out);
    write_verdicts(map, AFTER, out);
}

void backtest_map_write(const struct backtest *backtest, const struct tried_rule *first,
                        struct area room, struct styled *out)
{
    struct partition_list all = backtest->recorded.partitions;
    if (all.count < 2 || room.height < FIXED_LINES || room.width < 2 * LEAST_LABEL)
        return;
    size_t longest = 0;
    for (size_t i = 0; i < backtest_count_edited(backtest); i++)
        longest = DQ_MAX(longest, strlen(backtest_edited(backtest, i)->id));
    size_t label_width = time_axis_label_width(longest, room.width),
           width = room.width - label_width;
    struct arena arena = {0};
    struct map map = {backtest, .stride = (all.count + width - 1) / width};
    size_t count = (all.count + map.stride - 1) / map.stride;
    struct partition_list columns = {ARENA_NEW(&arena, struct partition_state, count), count};
    map.cells = ARENA_NEW(&arena, struct map_cell, count);
    if (columns.items && map.cells) {
        for (size_t i = 0; i < count; i++)
            columns.items[i].label = all.items[i * map.stride].label;
        map.axis = time_axis_around(columns, count - 1, label_width, room.width, 1);
        write_map(&map, first, (size_t)(room.height - FIXED_LINES), out);
    }
    out->text.failed |= !columns.items || !map.cells;
    arena_free(&arena);
}
