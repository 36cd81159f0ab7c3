/* Thompson's construction and then the subset construction. PCRE2 says which characters each class
 * holds, so the two matchers cannot disagree about that. */
#include "engine/expr/regex/automaton.h"

#include <stdlib.h>

enum { STEP_LIMIT = 512, STATE_LIMIT = 256, PIECE_LIMIT = 512, ASCII = 128, NOWHERE = -1 };

/* The first three states have their verdicts as numbers, and are never left. */
enum { REJECTED, ACCEPTED, UNDECIDED = AUTOMATON_UNDECIDED, FIRST_OPEN_STATE };

/* A state as it is kept. Any other byte leads from an open one to UNDECIDED. */
struct state_row {
    uint8_t verdict; /* if the text ends here */
    uint8_t next[ASCII];
};

struct automaton {
    size_t start, n_states;
    struct state_row rows[];
};

/* A state as it is run, sixteen times as large: with pointers, a step is a single load. */
struct state {
    struct state_row row;
    const struct state *next[257]; /* itself, for a text that has ended, then one for each byte */
};

/* A step of the nondeterministic machine. Step 0 is the match. */
struct regex_step {
    enum { MATCH, CHARACTER, FORK, AT_START, AT_END } kind;
    int piece, next, other;
};

struct step_set {
    uint64_t words[STEP_LIMIT / 64];
};

struct builder {
    const struct piece *pieces;
    bool characters[PIECE_LIMIT][ASCII];
    struct regex_step steps[STEP_LIMIT];
    int n_steps, work;
    struct step_set states[STATE_LIMIT];
    uint8_t next[STATE_LIMIT][ASCII];
    size_t n_states;
    bool too_large;
};

/* --- Steps, built from the end of the pattern backwards */

static int add_step(struct builder *builder, struct regex_step step)
{
    builder->too_large |= builder->n_steps == STEP_LIMIT;
    if (builder->too_large)
        return 0;
    builder->steps[builder->n_steps] = step;
    return builder->n_steps++;
}

static int build_branches(struct builder *builder, int *end, int next);

/* Each builds the item that ends before piece `*end`, moves `*end` to its start, and returns its
 * first step. */
static int build_item(struct builder *builder, int *end, int next)
{
    int last = --*end;
    enum piece_kind kind = builder->pieces[last].kind;
    builder->too_large |= ++builder->work > 16 * STEP_LIMIT;
    if (kind == PIECE_CLOSE) {
        int first = build_branches(builder, end, next);
        --*end;
        return first;
    }
    return add_step(builder, (struct regex_step){kind == PIECE_START ? AT_START
                                                 : kind == PIECE_END ? AT_END
                                                                     : CHARACTER,
                                                 last, next, NOWHERE});
}

static int build_repeat(struct builder *builder, int *end, int next)
{
    const struct piece *repeat = &builder->pieces[*end - 1];
    int item_end = *end - 1, first = next;
    /* A loop is built even for no repeats at all, because that finds where the item starts. */
    int loop = add_step(builder, (struct regex_step){FORK, 0, next, next});
    *end = item_end;
    int body = build_item(builder, end, loop);
    builder->steps[loop].other = body;
    first = repeat->most == REPEAT_FOREVER ? loop : first;
    for (int i = DQ_MAX(repeat->most, repeat->least); i > 0 && !builder->too_large; i--) {
        *end = item_end;
        first = build_item(builder, end, first);
        if (i > repeat->least)
            first = add_step(builder, (struct regex_step){FORK, 0, first, next});
    }
    return first;
}

static int build_branches(struct builder *builder, int *end, int next)
{
    int first = next, others = NOWHERE;
    for (;;) {
        enum piece_kind kind =
            *end > 0 && !builder->too_large ? builder->pieces[*end - 1].kind : PIECE_OPEN;
        if (kind != PIECE_OPEN && kind != PIECE_OR) {
            first = (kind == PIECE_REPEAT ? build_repeat : build_item)(builder, end, first);
            continue;
        }
        others = others == NOWHERE ? first
                                   : add_step(builder, (struct regex_step){FORK, 0, first, others});
        if (kind == PIECE_OPEN)
            return others;
        --*end;
        first = next;
    }
}

/* --- States */

static bool set_has(const struct step_set *set, int step)
{
    return set->words[step / 64] >> step % 64 & 1;
}

/* Adds `step` and all that follows it without a character. */
static void reach(const struct builder *builder, struct step_set *set, int step, bool at_start,
                  bool at_end)
{
    if (set_has(set, step))
        return;
    set->words[step / 64] |= UINT64_C(1) << step % 64;
    const struct regex_step *from = &builder->steps[step];
    if (from->kind == FORK || (from->kind == AT_START && at_start) ||
        (from->kind == AT_END && at_end))
        reach(builder, set, from->next, at_start, at_end);
    if (from->kind == FORK)
        reach(builder, set, from->other, at_start, at_end);
}

static bool matches_at_end(const struct builder *builder, const struct step_set *set, bool at_start)
{
    struct step_set reached = {0};
    for (int step = 0; step < builder->n_steps; step++) {
        if (set_has(set, step))
            reach(builder, &reached, step, at_start, true);
    }
    return set_has(&reached, 0);
}

/* The first open state is the start, which is the only one where ^ holds, so it is never shared. */
static uint8_t state_of(struct builder *builder, const struct step_set *set)
{
    if (set_has(set, 0))
        return ACCEPTED;
    size_t state = FIRST_OPEN_STATE + 1;
    while (state < builder->n_states && memcmp(&builder->states[state], set, sizeof *set) != 0)
        state++;
    builder->too_large |= state == STATE_LIMIT;
    if (state == builder->n_states && !builder->too_large)
        builder->states[builder->n_states++] = *set;
    return (uint8_t)state;
}

/* Whether any of the `waiting` steps tells the two characters apart. */
static bool tells_apart(const struct builder *builder, const int *waiting, size_t count, int a,
                        int b)
{
    for (size_t i = 0; i < count; i++) {
        const bool *characters = builder->characters[builder->steps[waiting[i]].piece];
        if (characters[a] != characters[b])
            return true;
    }
    return false;
}

/* A match may begin anywhere, so every state holds the steps of `restart`. */
static void fill_row(struct builder *builder, size_t state, const struct step_set *restart,
                     uint8_t *row)
{
    int waiting[STEP_LIMIT];
    size_t count = 0;
    for (int step = 0; step < builder->n_steps; step++) {
        if (builder->steps[step].kind == CHARACTER && set_has(&builder->states[state], step))
            waiting[count++] = step;
    }
    for (int c = 0; c < ASCII; c++) {
        if (c > 0 && !tells_apart(builder, waiting, count, c - 1, c)) {
            row[c] = row[c - 1];
            continue;
        }
        struct step_set set = *restart;
        for (size_t i = 0; i < count; i++) {
            const struct regex_step *step = &builder->steps[waiting[i]];
            if (builder->characters[step->piece][c])
                reach(builder, &set, step->next, false, false);
        }
        row[c] = state_of(builder, &set);
    }
    row['\n'] = UNDECIDED;
}

static void fill_table(struct builder *builder, int first)
{
    struct step_set restart = {0};
    reach(builder, &restart, first, false, false);
    reach(builder, &builder->states[FIRST_OPEN_STATE], first, true, false);
    builder->n_states = FIRST_OPEN_STATE + 1;
    for (size_t state = 0; state < builder->n_states && !builder->too_large; state++) {
        if (state < FIRST_OPEN_STATE)
            memset(builder->next[state], (int)state, ASCII);
        else
            fill_row(builder, state, &restart, builder->next[state]);
    }
}

static dq_status keep_states(const struct builder *builder, struct automaton **out,
                             struct dq_error *err)
{
    struct automaton *automaton =
        malloc(sizeof **out + builder->n_states * sizeof(struct state_row));
    if (!automaton)
        return dq_no_memory(err);
    automaton->start = set_has(&builder->states[FIRST_OPEN_STATE], 0) ? ACCEPTED : FIRST_OPEN_STATE;
    automaton->n_states = builder->n_states;
    for (size_t i = 0; i < builder->n_states; i++) {
        struct state_row *row = &automaton->rows[i];
        row->verdict = i < FIRST_OPEN_STATE
                           ? (uint8_t)i
                           : matches_at_end(builder, &builder->states[i], i == FIRST_OPEN_STATE);
        memcpy(row->next, builder->next[i], ASCII);
    }
    *out = automaton;
    return DQ_OK;
}

static dq_status build(struct builder *builder, const struct pattern *pattern, int n_pieces,
                       struct automaton **out, struct dq_error *err)
{
    builder->pieces = (const struct piece *)pattern->pieces.data;
    builder->n_steps = 1;
    int end = n_pieces, first = build_branches(builder, &end, 0);
    for (int i = 0; i < n_pieces && !builder->too_large; i++) {
        if (builder->pieces[i].kind == PIECE_CHARACTER)
            DQ_TRY(piece_characters(pattern, &builder->pieces[i], builder->characters[i], err));
    }
    if (!builder->too_large)
        fill_table(builder, first);
    return builder->too_large ? DQ_OK : keep_states(builder, out, err);
}

dq_status automaton_build(const struct pattern *pattern, struct automaton **out,
                          struct dq_error *err)
{
    size_t n_pieces = pattern->pieces.size / sizeof(struct piece);
    *out = NULL;
    if (pattern->is_irregular || n_pieces > PIECE_LIMIT)
        return DQ_OK;
    struct builder *builder = calloc(1, sizeof *builder);
    dq_status rc = builder ? build(builder, pattern, (int)n_pieces, out, err) : dq_no_memory(err);
    free(builder);
    return rc;
}

/* --- Matching */

enum {
    LANES = 6,         /* as many as the registers hold */
    SHARED_LIMIT = 64, /* past this many bytes, stopping at a verdict gains more */
};

/* What no automaton changes. NULL if memory runs out. */
static struct state *make_states(struct buffer *room, size_t count)
{
    room->size = 0;
    struct state *all = (struct state *)buffer_extend(room, count * sizeof *all);
    for (size_t i = 0; all && i < count; i++) {
        all[i].row = (struct state_row){0};
        all[i].next[0] = &all[i];
        for (size_t byte = 0; byte < 256; byte++)
            all[i].next[1 + byte] = &all[byte < ASCII ? REJECTED : DQ_MIN(i, (size_t)UNDECIDED)];
    }
    return all;
}

/* Rewrites the states that differ from those of the automaton that ran there last. */
static const struct state *link_states(const struct automaton *automaton, struct buffer *room)
{
    struct state *all = room->size < automaton->n_states * sizeof *all
                            ? make_states(room, automaton->n_states)
                            : (struct state *)room->data;
    for (size_t i = 0; all && i < automaton->n_states; i++) {
        if (memcmp(&all[i].row, &automaton->rows[i], sizeof all->row) == 0)
            continue;
        all[i].row = automaton->rows[i];
        for (size_t byte = 0; byte < ASCII; byte++)
            all[i].next[1 + byte] = &all[all[i].row.next[byte]];
    }
    return all;
}

static uint8_t finish(const struct state *all, const struct state *state, struct bytes text,
                      size_t at)
{
    for (; at < text.size && state >= &all[FIRST_OPEN_STATE]; at++)
        state = state->next[1 + (uint8_t)text.data[at]];
    return state->row.verdict;
}

/* Each step waits for the one before it, so several texts go side by side. One that has ended marks
 * time, which costs less than a branch on its length. */
static void run_lanes(const struct state *all, size_t start, const struct bytes *texts,
                      uint8_t *verdicts)
{
    const struct state *states[LANES];
    const uint8_t *data[LANES];
    size_t shortest = SHARED_LIMIT, longest = 0, at = 0;
    for (size_t i = 0; i < LANES; i++) {
        states[i] = &all[start];
        data[i] = (const uint8_t *)(texts[i].size ? texts[i].data : "");
        shortest = DQ_MIN(shortest, texts[i].size);
        longest = DQ_MAX(longest, texts[i].size);
    }
    for (; at < shortest; at++) {
        for (size_t i = 0; i < LANES; i++)
            states[i] = states[i]->next[(size_t)data[i][at] + 1];
    }
    for (; at < DQ_MIN(longest, (size_t)SHARED_LIMIT); at++) {
        for (size_t i = 0; i < LANES; i++) {
            size_t lasts = -(size_t)(at < texts[i].size);
            states[i] = states[i]->next[((size_t)data[i][at & lasts] + 1) & lasts];
        }
    }
    for (size_t i = 0; i < LANES; i++)
        verdicts[i] = finish(all, states[i], texts[i], at);
}

bool automaton_run(const struct automaton *automaton, struct buffer *room,
                   const struct bytes *texts, size_t count, uint8_t *verdicts)
{
    const struct state *all = link_states(automaton, room);
    if (!all)
        return false;
    size_t i = 0;
    for (; i + LANES <= count; i += LANES)
        run_lanes(all, automaton->start, texts + i, verdicts + i);
    for (; i < count; i++)
        verdicts[i] = finish(all, &all[automaton->start], texts[i], 0);
    return true;
}
