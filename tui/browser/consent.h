/* Asking the user before a host is first contacted. A history may come from anyone, and names the
 * hosts. The job waits on its own thread while the screen asks. */
#pragma once

#include <pthread.h>

#include "model/base/buffer.h"

struct browser;
struct job;
struct progress;

struct consent {
    pthread_mutex_t lock;
    struct buffer allowed; /* hosts, each with its NUL */
    struct job *asker;     /* that waits for an answer about `host` */
    const char *host;
    char *shown; /* the screen's own: the host that the dialog names */
};

/* The `may_contact` of a job's progress. */
bool consent_await(struct progress *progress, const char *host);

/* Opens the question, if a job waits for one and no other dialog is open. */
void consent_advance(struct browser *browser);

void consent_free(struct consent *consent);
