#include "tui/actions/actions.h"

const struct browser_setup history_browser = {
    .lists = {&assets_view, &runs_view, &schemas_view, &failing_view},
    .help = &help_view,
    .revalidate = start_revalidate,
    .revalidate_with = start_revalidate_with,
    .waive = start_waive,
    .export = start_export,
};
