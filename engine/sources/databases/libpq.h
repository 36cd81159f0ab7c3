/* libpq, which is loaded when a PostgreSQL address is first read. */
#pragma once

#include <libpq-fe.h>

#include "engine/io/library.h"

/* clang-format off */
#define LIBPQ_FUNCTIONS(X)                                                                         \
    X(PQconninfoParse) X(PQconninfo) X(PQconninfoFree) X(PQconnectStartParams) X(PQconnectPoll)    \
    X(PQsetNoticeProcessor) X(PQsetnonblocking) X(PQstatus) X(PQsocket) X(PQerrorMessage)          \
    X(PQfinish) X(PQsendQueryParams) X(PQsendPrepare) X(PQsendDescribePrepared) X(PQflush)         \
    X(PQconsumeInput) X(PQisBusy) X(PQgetResult) X(PQgetCopyData) X(PQfreemem) X(PQclear)          \
    X(PQresultStatus) X(PQresultErrorField) X(PQcmdTuples) X(PQntuples) X(PQnfields) X(PQfname)    \
    X(PQftype) X(PQfmod) X(PQnparams) X(PQparamtype) X(PQgetvalue)
/* clang-format on */

struct libpq {
    LIBPQ_FUNCTIONS(LIBRARY_MEMBER)
};
