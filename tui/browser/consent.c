#include "tui/browser/consent.h"

#include <ctype.h>
#include <stdlib.h>

#include "engine/io/patience.h"
#include "tui/browser/state.h"

static bool is_allowed(const struct consent *consent, const char *host)
{
    for (size_t at = 0; at < consent->allowed.size; at += strlen(consent->allowed.data + at) + 1) {
        if (strcmp(consent->allowed.data + at, host) == 0)
            return true;
    }
    return false;
}

bool consent_await(struct progress *progress, const char *host)
{
    struct job *job = (struct job *)((char *)progress - offsetof(struct job, progress));
    struct consent *consent = &job->pool->consent;
    struct patience forever = {INT64_MAX, progress};
    bool may = false, has_asked = false;
    if (!host)
        return true;
    do {
        pthread_mutex_lock(&consent->lock);
        may = is_allowed(consent, host);
        if (!may && !consent->asker) {
            consent->asker = job;
            consent->host = host;
            has_asked = true;
            job_pool_wake(job->pool);
        }
        pthread_mutex_unlock(&consent->lock);
    } while (!may && patience_wait(&forever, 0));
    pthread_mutex_lock(&consent->lock);
    if (has_asked)
        consent->asker = NULL;
    pthread_mutex_unlock(&consent->lock);
    return may;
}

static void answer(struct browser *browser, bool allows)
{
    struct consent *consent = &browser->jobs.consent;
    pthread_mutex_lock(&consent->lock);
    if (allows)
        buffer_append(&consent->allowed, consent->shown, strlen(consent->shown) + 1);
    else if (consent->asker && strcmp(consent->host, consent->shown) == 0)
        consent->asker->progress.cancel = true;
    browser->failed |= consent->allowed.failed;
    pthread_mutex_unlock(&consent->lock);
}

static void take_answer(struct browser *browser, const struct dialog *dialog)
{
    answer(browser, tolower((unsigned char)dialog->questions[0].answer[0]) == 'y');
}

static void refuse(struct browser *browser)
{
    answer(browser, false);
}

void consent_advance(struct browser *browser)
{
    struct consent *consent = &browser->jobs.consent;
    pthread_mutex_lock(&consent->lock);
    bool is_due = !browser->dialog && consent->asker && !consent->asker->progress.cancel &&
                  !is_allowed(consent, consent->host);
    if (is_due) {
        free(consent->shown);
        browser->failed |= !(consent->shown = strdup(consent->host));
    }
    pthread_mutex_unlock(&consent->lock);
    if (!is_due || !consent->shown)
        return;
    struct dialog form = {.questions = {{.label = "Connect, with your credentials? (y/N) "}},
                          .accepted = take_answer,
                          .cancelled = refuse};
    styled_printf(&form.heading, STYLE_BOLD, "The data is at %s.", consent->shown);
    dialog_start(browser, &form);
}

void consent_free(struct consent *consent)
{
    buffer_free(&consent->allowed);
    free(consent->shown);
}
