#include "tui/commands/print_run.h"

#include "model/base/calendar.h"
#include "tui/commands/print.h"
#include "tui/widgets/text.h"

static const struct {
    enum sign sign;
    enum tone tone;
} looks[] = {
    [INCIDENT_RULE] = {SIGN_FAILED, TONE_BAD},
    [INCIDENT_ERROR] = {SIGN_ERROR, TONE_BAD},
    [INCIDENT_RULE_CHANGED] = {SIGN_CHANGED, TONE_BAD},
    [INCIDENT_THIN] = {SIGN_THIN, TONE_WARN},
    [INCIDENT_ROWS_LOST] = {SIGN_LOST, TONE_BAD},
    [INCIDENT_MISSING] = {SIGN_MISSING, TONE_WARN},
    [INCIDENT_LATE] = {SIGN_LATE, TONE_BAD},
    [INCIDENT_ANOMALY] = {SIGN_ANOMALY, TONE_WARN},
};

/* Ends a row with `text`, and empties that for the next. */
static void end_row(struct listing *listing, enum tone tone, struct buffer *text)
{
    listing_cell(listing, tone, "%s", printable(text));
    listing->text.failed |= text->failed;
    text->size = 0;
}

static void add_incident(struct listing *listing, const struct incident *incident)
{
    const struct waiver *waiver = &incident->waiver;
    struct buffer text = {0};
    listing_cell(listing, waiver->id ? TONE_DIM : looks[incident->kind].tone, "%s %s",
                 text_sign(waiver->id ? SIGN_WAIVED : looks[incident->kind].sign),
                 incident_title(incident));
    incident_describe(&text, incident);
    end_row(listing, TONE_PLAIN, &text);
    if (incident->cause) {
        listing_cell(listing, TONE_PLAIN, "%s", "");
        buffer_puts(&text, "when ");
        cause_describe(&text, incident->cause);
        end_row(listing, TONE_PLAIN, &text);
    }
    if (incident->id) {
        listing_cell(listing, TONE_PLAIN, "%s", "");
        buffer_printf(&text, "id %s, opened ", incident_id_text(incident->id).text);
        format_datetime(&text, incident->opened, UNIT_SECOND, true);
        end_row(listing, TONE_DIM, &text);
    }
    if (waiver->id) {
        listing_cell(listing, TONE_PLAIN, "%s", "");
        buffer_printf(&text, "waived by %s on ", waiver->who ? waiver->who : "someone");
        format_date(&text, floor_divide(waiver->time, SECONDS_PER_DAY));
        buffer_printf(&text, " (waiver %lld): %s", (long long)waiver->id,
                      waiver->reason ? waiver->reason : "");
        end_row(listing, TONE_DIM, &text);
    }
    buffer_free(&text);
}

dq_status print_incidents(const struct incident_list *incidents, struct dq_error *err)
{
    for (size_t i = 0; i < incidents->count;) {
        const char *asset = incidents->items[i].asset;
        struct listing listing = {.headings = (const char *const[]){"", "", NULL}};
        print_line(TONE_STRONG, "%s", asset);
        for (; i < incidents->count && strcmp(incidents->items[i].asset, asset) == 0; i++)
            add_incident(&listing, &incidents->items[i]);
        DQ_TRY(listing_print(&listing, err));
        print_blank_line();
    }
    return DQ_OK;
}
