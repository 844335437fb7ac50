#include "import/drmemtrace/heap.h"

#include "system/text_file.h"

#include <string.h>

/* Named after the arguments. */
enum role {
    ROLE_NONE,
    ROLE_SIZE,
    ROLE_COUNT_SIZE,
    ROLE_ALIGN_SIZE,
    ROLE_PLACE_ALIGN_SIZE,
    ROLE_RESIZE,
    ROLE_FREE
};

static const struct {
    const char *name;
    enum role role;
} functions[] = {
    {"malloc", ROLE_SIZE},         {"valloc", ROLE_SIZE},
    {"pvalloc", ROLE_SIZE},        {"calloc", ROLE_COUNT_SIZE},
    {"memalign", ROLE_ALIGN_SIZE}, {"aligned_alloc", ROLE_ALIGN_SIZE},
    {"realloc", ROLE_RESIZE},      {"free", ROLE_FREE},
    {"cfree", ROLE_FREE},          {"posix_memalign", ROLE_PLACE_ALIGN_SIZE},
};

static enum role role_of(const char *name)
{
    /* C++'s operators, mangled or not, in all their overloads. */
    if (text_starts_with(name, "_Znw") || text_starts_with(name, "_Zna") ||
        text_starts_with(name, "operator new") || text_starts_with(name, "tc_new"))
        return ROLE_SIZE;
    if (text_starts_with(name, "_Zdl") || text_starts_with(name, "_Zda") ||
        text_starts_with(name, "operator delete") || text_starts_with(name, "tc_delete"))
        return ROLE_FREE;
    if (text_starts_with(name, "_mid_memalign"))
        return ROLE_ALIGN_SIZE;
    if (text_starts_with(name, "__libc_"))
        name += strlen("__libc_");
    else if (text_starts_with(name, "tc_"))
        name += strlen("tc_");
    for (size_t i = 0; i < COUNT_OF(functions); i++)
        if (text_equal(name, functions[i].name))
            return functions[i].role;
    return ROLE_NONE;
}

bool heap_tracker_read_functions(struct heap_tracker *tracker, const char *path,
                                 struct error *error)
{
    struct text_list lines = {0};
    bool ok = text_file_read_lines(path, &lines, error);
    for (size_t i = 0; ok && i < lines.count; i++) {
        const char *line = text_trim(lines.items[i]);
        const char *separator = strchr(line, '!');
        char *after_id;
        uint64_t id = strtoull(line, &after_id, 10);
        if (*line && (!separator || *after_id != ','))
            ok = FAIL(error,
                      "%s: line %zu: expected ID,ARGUMENTS,ADDRESS,LIBRARY!FUNCTION; restore the "
                      "file, or move it away to go on without heap events",
                      path, i + 1);
        else if (separator && role_of(separator + 1) != ROLE_NONE)
            *pair_map_slot(&tracker->roles, id, 0) = role_of(separator + 1);
    }
    text_list_free(&lines);
    return ok;
}

void heap_tracker_free(struct heap_tracker *tracker)
{
    pair_map_free(&tracker->roles);
}

void heap_tracker_function(struct heap_tracker *tracker, uint64_t id)
{
    tracker->function = id;
    tracker->argument_count = 0;
}

void heap_tracker_argument(struct heap_tracker *tracker, uint64_t value,
                           struct trace_builder *builder)
{
    enum role role = (enum role)pair_map_get(&tracker->roles, tracker->function, 0);
    size_t needed = role == ROLE_SIZE || role == ROLE_FREE ? 1
                    : role == ROLE_PLACE_ALIGN_SIZE        ? 3
                                                           : 2;
    if (role == ROLE_NONE || tracker->argument_count >= needed)
        return;
    tracker->arguments[tracker->argument_count++] = value;
    if (tracker->argument_count < needed)
        return;

    uint64_t first = tracker->arguments[0];
    tracker->latest_block = 0;
    struct heap_row event = {
        .kind = role == ROLE_FREE ? HEAP_FREE : HEAP_REQUEST,
        .function = tracker->function,
        .address = role == ROLE_FREE || role == ROLE_RESIZE ? first : 0,
        .caller = tracker->caller,
    };
    if (role != ROLE_FREE)
        event.size = role == ROLE_COUNT_SIZE ? first * value : value;
    builder_heap_event(builder, event);
}

void heap_tracker_result(struct heap_tracker *tracker, uint64_t value,
                         struct trace_builder *builder)
{
    uint64_t role = pair_map_get(&tracker->roles, tracker->function, 0);
    if (role == ROLE_NONE || role == ROLE_FREE)
        return;
    /* posix_memalign only returns a status. Its block is that of the function that it has called.
     */
    if (role != ROLE_PLACE_ALIGN_SIZE)
        tracker->latest_block = value;
    builder_heap_event(builder, (struct heap_row){.kind = HEAP_RESULT,
                                                  .function = tracker->function,
                                                  .address = tracker->latest_block});
}
