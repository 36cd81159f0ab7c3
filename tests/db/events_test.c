/* Which incident keeps its id, which events that makes, and which of them are news. */
#include "db/destinations.h"
#include "db/late.h"
#include "db/prune.h"
#include "db/schedules.h"
#include "db/sql.h"
#include "db/waivers.h"
#include "model/triage/label.h"
#include "tests/support/histories.h"

static struct dq_error err;
static struct history *history;
static uint64_t listener;
static int64_t last_event;
static uint64_t ids[128];
static size_t n_ids;

/* Incidents go by letters, in the order that they are met. */
static char letter_of(uint64_t id)
{
    size_t at = 0;
    while (at < n_ids && ids[at] != id)
        at++;
    assert_true(at < DQ_COUNT(ids));
    ids[at] = id;
    n_ids = DQ_MAX(n_ids, at + 1);
    return (char)('A' + at);
}

/* "opened B<A x2": B, which is on 2 partitions, split from A. "closed B>A": B joined A. */
static void write_event(struct buffer *out, const struct event *event)
{
    buffer_printf(out, "%s%s %c", out->size ? ", " : "", event_type_name(event->type),
                  letter_of(event->incident.id));
    if (event->other)
        buffer_printf(out, "%c%c", event->type == EVENT_CLOSED ? '>' : '<',
                      letter_of(event->other));
    if (event->incident.partitions > 1)
        buffer_printf(out, " x%d", (int)event->incident.partitions);
}

/* Each of these two gives what there has been since its last call. */
static const char *take_events(void)
{
    struct event_list events;
    struct buffer text = {0};
    struct event_filter filter = {.after = last_event, .limit = INT64_MAX};
    assert_ok(history_events(history, test_arena(), &filter, &events, &err));
    for (size_t i = 0; i < events.count; i++) {
        assert_int_equal(events.items[i].number, ++last_event);
        write_event(&text, &events.items[i]);
    }
    return arena_take_text(test_arena(), &text);
}

static const char *take_news(void)
{
    struct news_list all;
    struct buffer text = {0};
    assert_ok(history_news(history, test_arena(), listener, &all, &err));
    for (size_t i = 0; all.count > 0 && i < all.items[0].count; i++)
        write_event(&text, &all.items[0].items[i].event);
    assert_ok(history_note_delivery(history, listener, NULL, all.through, &err));
    return arena_take_text(test_arena(), &text);
}

#define assert_happened(events, news)                                                              \
    do {                                                                                           \
        assert_string_equal(take_events(), events);                                                \
        assert_string_equal(take_news(), news);                                                    \
    } while (0)

static void start(const char *name)
{
    history_close(history);
    history = test_history(name);
    last_event = 0;
    n_ids = 0;
    assert_ok(sql_script(history, "PRAGMA synchronous = OFF", &err));
    assert_ok(history_destination(history, "a listener", &listener, &err));
    assert_happened("", "");
}

/* From the hour `first` on: x fails, . passes, and a space is left as it is. */
static void record(int first, const char *hours)
{
    for (int i = 0; hours[i]; i++) {
        if (hours[i] != ' ')
            test_record(history, test_hour(first + i), 100, hours[i] == 'x' ? "min=1" : "min=0");
    }
}

static struct incident first_incident(void)
{
    struct incident_list open;
    struct incident_filter filter = {.with_anomalies = true};
    assert_ok(history_incidents(history, test_arena(), &filter, &open, &err));
    assert_true(open.count > 0);
    return open.items[0];
}

static void forty_hours_are_one_opening_and_one_closing(void)
{
    /* Forwards, backwards, and all over. */
    static const int strides[] = {1, 39, 17};
    for (size_t round = 0; round < DQ_COUNT(strides); round++) {
        start(test_printf("forty%zu.db", round));
        record(0, "x");
        assert_happened("opened A", "opened A");
        int64_t opened = first_incident().opened;
        for (int hour = 1; hour < 40; hour++)
            record(hour, "x");
        assert_happened("", "");
        for (int i = 1; i <= 40; i++) {
            assert_string_equal(take_news(), "");
            assert_int_equal(first_incident().opened, opened);
            record((i * strides[round] - (round == 0)) % 40, ".");
        }
        assert_string_equal(take_news(), "closed A x40");
        if (round < 2)
            assert_string_equal(take_events(), "closed A x40");
    }
}

static void a_split_and_a_join_are_no_news(void)
{
    start("split.db");
    record(0, "xxxxx");
    assert_happened("opened A", "opened A x5");
    record(2, ".");
    assert_happened("opened B<A x2", "");
    record(2, "x");
    assert_happened("closed B>A x2", "");
    record(5, ".x");
    assert_happened("opened C", "opened C");
    record(0, "..... x");
    record(5, "x");
    assert_happened("closed A x5", "closed A x5");
    record(0, "xxxxx");
    assert_happened("opened D, closed D>C x4", "");
}

static void a_recurrence_is_a_new_incident(void)
{
    start("again.db");
    record(0, "x");
    record(0, ".");
    assert_happened("opened A, closed A", "opened A, closed A");
    record(0, "x");
    assert_happened("opened B", "opened B");
}

static void a_gap_keeps_its_id_while_it_fills(void)
{
    start("gap.db");
    record(0, "......     .");
    assert_happened("opened A x5", "opened A x5");
    record(6, ".");
    assert_happened("", "");
    record(8, ".");
    assert_happened("opened B<A x2", "");
    record(7, ". ..");
    assert_happened("closed A, closed B x5", "closed A x5");
}

static void take_back(int64_t id)
{
    struct waiver revocation = {.id = id, .asset = "a", .reason = "wrong"};
    assert_ok(history_revoke(history, test_arena(), &revocation, &(struct incident_list){0}, &err));
}

static void waivers_end_an_incident_or_a_part_of_it(void)
{
    start("waived.db");
    record(0, "xxxx");
    assert_happened("opened A", "opened A x4");
    test_waive(history, test_hour(1), test_hour(2), NULL);
    assert_happened("waived B<A x2", "waived B<A x2");
    take_back(1);
    assert_happened("closed B>A x2", "");
    test_waive(history, NULL, NULL, NULL);
    assert_happened("waived A x4", "waived A x4");
    take_back(2);
    assert_happened("opened A x4", "opened A x4");
    test_waive(history, NULL, NULL, NULL);
    take_back(3);
    test_waive(history, NULL, NULL, NULL);
    assert_happened("waived A x4, opened A x4, waived A x4", "opened A x4, waived A x4");
    record(4, "x");
    assert_happened("opened C", "opened C");
    test_record(history, test_hour(1), 90, "min=2");
    record(0, ". ..");
    assert_happened("opened D<C, closed A", "");
}

static void pruning_and_a_new_order_change_no_id(void)
{
    start("kept.db");
    test_record(history, "2025", 100, "min=1");
    test_record(history, "2025", 100, "min=1");
    assert_happened("opened A", "opened A");
    struct incident before = first_incident();
    for (int i = 1; i <= 4; i++)
        test_record(history, test_printf("%d", i), 100, "min=0");
    struct prune_request request = {.keep = 1, .before = INT64_MAX, .rebuild = true};
    assert_ok(history_prune(history, &request, &(struct prune_outcome){0}, &err));
    assert_happened("", "");
    assert_int_equal(first_incident().id, before.id);
    assert_int_equal(first_incident().opened, before.opened);
}

/* NULL drops it. */
static void set_schedule(const char *json)
{
    struct declaration declaration = {.asset = "a", .schedule = json ? test_json(json) : NULL};
    assert_ok(history_declare(history, declaration, &(bool){false}, &err));
}

#define HOURLY "{'every': '1h', 'within': '10m'}"

/* At half past. */
static void set_hour(int hour)
{
    int64_t seconds = 0;
    assert_true(label_time(test_hour(hour), &seconds));
    history_set_clock(history, seconds + 1800);
}

static void look_at(int hour)
{
    set_hour(hour);
    assert_ok(history_look_for_late(history, &err));
}

static void start_feed(const char *name)
{
    start(name);
    set_hour(3);
    record(0, "...");
    set_schedule(HOURLY);
    look_at(3);
    assert_happened("", "");
}

static void lateness_is_one_incident_until_the_feed_has_caught_up(void)
{
    start_feed("late.db");
    set_hour(4);
    assert_int_equal(letter_of(first_incident().id), 'A');
    assert_happened("", "");
    look_at(4);
    assert_happened("opened A", "opened A");
    int64_t opened = first_incident().opened;
    set_hour(7);
    record(3, ".");
    look_at(8);
    assert_ok(history_prune(history, &(struct prune_request){.rebuild = true},
                            &(struct prune_outcome){0}, &err));
    assert_int_equal(letter_of(first_incident().id), 'A');
    assert_int_equal(first_incident().opened, opened);
    assert_happened("", "");
    record(4, "....");
    assert_happened("closed A x4", "closed A x4");
    look_at(9);
    assert_happened("opened B", "opened B");
}

static void lateness_that_becomes_a_gap_is_no_news(void)
{
    start_feed("skipped.db");
    look_at(8);
    assert_happened("opened A x5", "opened A x5");
    record(5, ".");
    assert_happened("opened B<A x2", "");
    record(7, ".");
    look_at(8);
    assert_happened("", "");
    assert_int_equal(first_incident().kind, INCIDENT_MISSING);
    record(3, ".. .");
    assert_happened("closed A, closed B x5", "closed A x5");
}

static void waived_lateness_opens_again_with_the_next_partition(void)
{
    start_feed("excused.db");
    set_hour(6);
    test_waive(history, test_hour(3), test_hour(3), NULL);
    assert_happened("opened A x3, waived B<A", "opened A x2, waived B<A");
    test_waive(history, NULL, NULL, "late");
    look_at(6);
    assert_happened("waived A x2", "waived A x2");
    look_at(7);
    assert_happened("opened C", "opened C");
    set_schedule(NULL);
    assert_happened("closed B, closed A x2, closed C", "closed C");
}

static void an_asset_without_partitions_or_runs_can_be_late(void)
{
    start("never.db");
    set_hour(0);
    set_schedule(HOURLY);
    look_at(2);
    assert_happened("opened A", "opened A");
    test_waive(history, NULL, NULL, NULL);
    look_at(4);
    assert_happened("waived A, opened B", "opened B, waived A");
    set_schedule(NULL);
    assert_string_equal(take_news(), "closed B");
}

static void events_go_with_their_transaction(void)
{
    start("undone.db");
    assert_ok(sql_begin_writing(history, &err));
    record(0, "x");
    assert_int_equal(sql_finish(history, DQ_CANCELLED, &err), DQ_CANCELLED);
    assert_happened("", "");
    history_close(history);
}

TESTS(TEST(forty_hours_are_one_opening_and_one_closing), TEST(a_split_and_a_join_are_no_news),
      TEST(a_recurrence_is_a_new_incident), TEST(a_gap_keeps_its_id_while_it_fills),
      TEST(waivers_end_an_incident_or_a_part_of_it), TEST(pruning_and_a_new_order_change_no_id),
      TEST(lateness_is_one_incident_until_the_feed_has_caught_up),
      TEST(lateness_that_becomes_a_gap_is_no_news),
      TEST(waived_lateness_opens_again_with_the_next_partition),
      TEST(an_asset_without_partitions_or_runs_can_be_late), TEST(events_go_with_their_transaction))
