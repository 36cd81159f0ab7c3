/* A partition's label, which anyone who can name a file chooses. */
#include "model/triage/gaps.h"
#include "model/triage/label.h"
#include "tests/fuzz/targets.h"

bool fuzz_label(struct fuzz_input input)
{
    struct arena arena = {0};
    struct buffer text = {0};
    struct time_span span;
    int64_t time = 0;
    const char *label = arena_copy(&arena, input.bytes.data, input.bytes.size);
    bool is_time = label_span(label, &span);
    label_place(&text, label, true);
    label_find_date(label, &(struct label_date){0});
    if (is_time) {
        fuzz_require(label_time(label_spell(&arena, label, span.last), &time) && time == span.last,
                     "a time is spelled so that it reads back");
        fuzz_require(span.first <= span.last && span.last <= span.end, "a span is in order");
        struct time_span first = {0};
        label_span("1900-01-01", &first);
        struct gap gap = gap_between(first, span, label_step(label));
        fuzz_require(gap.step == 0 || gap.last < span.first, "a gap ends before its neighbour");
    }
    buffer_free(&text);
    arena_free(&arena);
    return is_time;
}
