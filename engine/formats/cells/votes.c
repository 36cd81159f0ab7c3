#include "engine/formats/cells/votes.h"

#include <stdio.h>

#include "model/base/encodings.h"

void votes_add(struct votes *votes, enum convention needs, struct bytes text,
               const struct whereabouts *at)
{
    if (needs == CONVENTION_NONE)
        return;
    if (needs == CONVENTION_EITHER) {
        votes->has_point |= memchr(text.data, '.', text.size) != NULL;
        votes->has_comma |= memchr(text.data, ',', text.size) != NULL;
    }
    if (votes->count[needs]++ > 0)
        return;
    struct witness *first = &votes->first[needs];
    first->at = *at;
    text.size = DQ_MIN(text.size, sizeof first->text - 1);
    snprintf(first->text, sizeof first->text, "%.*s", (int)utf8_valid_prefix(text), text.data);
}

void votes_merge(struct votes *into, const struct votes *from)
{
    for (size_t i = 0; i < DQ_COUNT(into->count); i++) {
        bool earlier = into->count[i] == 0 || from->first[i].at.piece < into->first[i].at.piece;
        if (from->count[i] > 0 && earlier)
            into->first[i] = from->first[i];
        into->count[i] += from->count[i];
    }
    into->has_point |= from->has_point;
    into->has_comma |= from->has_comma;
}

enum convention votes_unanimous(const struct votes *votes)
{
    bool usual = votes->count[CONVENTION_USUAL] > 0, other = votes->count[CONVENTION_OTHER] > 0;
    return usual == other ? CONVENTION_NONE : usual ? CONVENTION_USUAL : CONVENTION_OTHER;
}

/* What a message says of each convention. */
struct wording {
    const char *usual, *other, *advice;
};

static const struct wording of_numbers = {"a decimal point", "a decimal comma",
                                          "give the column a `format`: \"" FORMAT_OF_POINTS
                                          "\" or \"" FORMAT_OF_COMMAS "\""};
static const struct wording of_dates = {
    "the day first", "the month first",
    "give the column a `format`, such as \"%d/%m/%Y\" or \"%m/%d/%Y\""};

static const char *unit_of(const struct witness *witness)
{
    return witness->at.is_line ? "line" : "row";
}

static const char *text_of(const struct witness *witness, const struct vote_question *question)
{
    return question->sensitive ? "a value" : witness->text;
}

dq_status votes_fail(const struct votes *votes, const struct vote_question *question,
                     struct dq_error *err)
{
    const struct wording *wording = type_is_numeric(question->type) ? &of_numbers : &of_dates;
    const struct witness *first = &votes->first[CONVENTION_EITHER];
    if (votes->count[CONVENTION_USUAL] == 0) {
        dq_error_set(err, "%s can be read with %s or with %s, and no value tells which; %s",
                     text_of(first, question), wording->usual, wording->other, wording->advice);
    } else {
        const struct witness *usual = &votes->first[CONVENTION_USUAL];
        first = &votes->first[CONVENTION_OTHER];
        bool elsewhere = usual->at.file != first->at.file;
        dq_error_set(err, "%s has %s, but %s in %s %lld%s%s has %s; %s", text_of(first, question),
                     wording->other, text_of(usual, question), unit_of(usual),
                     (long long)usual->at.place, elsewhere ? " of " : "",
                     elsewhere ? usual->at.file : "", wording->usual, wording->advice);
    }
    dq_error_prefix(err, "%s: %s %lld: column '%s'", first->at.file, unit_of(first),
                    (long long)first->at.place, question->column);
    return DQ_INVALID;
}

/* Values such as 1.250 and 1,250, and no others. In an integer column the mark that the file
 * would not use for decimals is one of thousands. */
static enum convention judge_by_context(const struct votes *votes,
                                        const struct vote_question *question)
{
    bool integer = type_is_integer(question->type);
    if (question->commas_are_likely)
        return integer && !votes->has_comma ? CONVENTION_OTHER : CONVENTION_NONE;
    return !votes->has_comma || (integer && !votes->has_point) ? CONVENTION_USUAL : CONVENTION_NONE;
}

/* A few values against a clear majority are faults of their rows. */
static enum convention judge_by_majority(const struct votes *votes,
                                         const struct vote_question *question)
{
    int64_t usual = votes->count[CONVENTION_USUAL], other = votes->count[CONVENTION_OTHER];
    if (usual > 2 * other || other > 2 * usual)
        return usual > other ? CONVENTION_USUAL : CONVENTION_OTHER;
    bool harmless = type_is_integer(question->type) && votes->count[CONVENTION_EITHER] == 0;
    return harmless ? CONVENTION_USUAL : CONVENTION_NONE;
}

dq_status votes_decide(const struct votes *votes, const struct vote_question *question,
                       enum convention *out, struct dq_error *err)
{
    bool contested = votes->count[CONVENTION_USUAL] > 0 && votes->count[CONVENTION_OTHER] > 0;
    bool numeric = type_is_numeric(question->type);
    *out = votes_unanimous(votes);
    if (*out != CONVENTION_NONE || (!contested && votes->count[CONVENTION_EITHER] == 0))
        return DQ_OK;
    if (numeric)
        *out = contested ? judge_by_majority(votes, question) : judge_by_context(votes, question);
    return *out == CONVENTION_NONE ? votes_fail(votes, question, err) : DQ_OK;
}
