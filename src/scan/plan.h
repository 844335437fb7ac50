/* What one scan is to do. */
#pragma once

#include "descriptor/feature.h"
#include "scan/settings.h"
#include "system/path_rules.h"
#include "team/progress.h"
#include "trace/category.h"

struct scan_plan {
    const char *name; /* of the input, for messages */
    const struct scan_settings *settings;
    const struct features *features;
    uint64_t wanted;               /* a bit for each feature whose analysis runs if it can */
    uint64_t demanded;             /* those of them that must */
    struct text_list setting_rows; /* the cells of the table "settings" */
    bool keeps_threads;            /* apart, however many there are */
    struct path_rules *binaries;   /* NULL if none may be opened */
    const struct category_rules *categories;
    enum progress_display progress;
    const struct team *team;
};
