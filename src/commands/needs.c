#include "commands/needs.h"

unsigned needs_met_by_run(const struct catalog *catalog)
{
    bool has_gcov = catalog->unit_kinds & UNIT_BIT(UNIT_GCOV_DATA);
    bool has_gc_log = catalog->unit_kinds & UNIT_BIT(UNIT_GC_EVENTS);
    return (unsigned)(catalog->has_traces || catalog->has_samples) << NEED_ADDRESSES |
           (unsigned)has_gcov << NEED_GCOV | (unsigned)has_gc_log << NEED_GC_LOG;
}

unsigned needs_met_by_profile(const struct profile *profile)
{
    /* The table "settings" decides about the options for traces. */
    return 1U << NEED_ADDRESSES |
           (unsigned)(profile_find(profile, "coverage") != NULL) << NEED_GCOV |
           (unsigned)(profile_find(profile, "jvms") != NULL) << NEED_GC_LOG;
}

bool needs_check(const struct job *job, unsigned met, struct error *error)
{
    static const char *const descriptions[NEED_COUNT] = {
        [NEED_ADDRESSES] = "a trace or samples of data addresses",
        [NEED_GCOV] = "gcov data",
        [NEED_GC_LOG] = "a GC log",
    };
    for (size_t need = 0; need < NEED_COUNT; need++)
        if (job->needed_by[need] && !(met >> need & 1))
            return FAIL_USAGE(error, "%s needs %s, and the inputs hold none; leave it out",
                              job->needed_by[need], descriptions[need]);
    return true;
}

bool needs_check_weights(const struct job *job, const struct catalog *catalog, struct error *error)
{
    for (size_t w = 0; w < job->analysis.weights.count; w++) {
        const char *path = job->analysis.weights.items[w].path;
        bool is_used = false;
        for (size_t i = 0; i < catalog->units.count && !is_used; i++) {
            const struct catalog_unit *unit = &catalog->units.items[i];
            is_used = unit->row->kind == UNIT_GCOV_DATA &&
                      catalog_process_is_from(catalog, catalog->threads.items[unit->thread].process,
                                              path);
        }
        if (!is_used)
            return FAIL_USAGE(error,
                              "--weight %s: no gcov set among the inputs is there; name a set, a "
                              "folder of sets or a store",
                              path);
    }
    return true;
}
