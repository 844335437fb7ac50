/* Notes on ranks whose gcov data is lost. A process writes its files only as it exits. */
#include "features/gcov/listings.h"

/* Enough gaps to search for, and then an ellipsis. */
static void list_gap(char **listed, size_t earlier, uint64_t first, uint64_t last)
{
    enum { MOST_LISTED = 8 };
    if (earlier == MOST_LISTED)
        text_append(listed, ", ...");
    if (earlier >= MOST_LISTED)
        return;
    text_append(listed, "%s%ju", earlier > 0 ? ", " : "", first);
    if (last > first)
        text_append(listed, "-%ju", last);
}

void coverage_note_missing_ranks(const struct catalog *catalog, struct publisher *publisher)
{
    char *listed = text_copy("");
    size_t gaps = 0;
    uint64_t present = 0;
    uint64_t next = 0;
    /* Processes are in the order of their ranks. */
    for (size_t i = 0; i < catalog->processes.count; i++) {
        uint64_t rank = catalog->processes.items[i].rank;
        if (!text_equal(catalog->processes.items[i].tracer, "gcov") || rank == NO_VALUE ||
            rank < next)
            continue;
        if (rank > next)
            list_gap(&listed, gaps++, next, rank - 1);
        present++;
        next = rank + 1;
    }

    /* Whoever gives a single set has chosen it. */
    if (present > 1 && gaps > 0)
        publish_note(publisher,
                     "The counts lack rank%s %s: only %s of the ranks 0 to %ju have a gcov set. A "
                     "rank that crashes or is killed writes none.",
                     plural_ending(next - present), listed, format_count(present).text, next - 1);
    free(listed);
}

void coverage_note_partial_sets(const struct catalog *catalog, const uint64_t *files,
                                uint64_t objects, struct publisher *publisher)
{
    uint64_t whole = 0;
    uint64_t partial = 0;
    size_t first = 0;
    for (size_t i = catalog->processes.count; i-- > 0;) {
        if (files[i] >= objects) {
            whole++;
        } else if (files[i] > 0) {
            partial++;
            first = i;
        }
    }

    /* Where whole sets are not the rule, the ranks ran different programs or plug-ins. */
    if (partial > 0 && partial <= whole)
        publish_note(publisher,
                     "In %s of %s gcov sets, .gcda files are missing: %s has %s of %s. Its rank "
                     "may have been killed while it wrote them.",
                     format_count(partial).text, format_count(partial + whole).text,
                     catalog->processes.items[first].source, format_count(files[first]).text,
                     format_count(objects).text);
}
