#include "features/jvm/log_jvms.h"

#include "import/unit_builder.h"

#include <inttypes.h>

/* A log repeats a few dozen names, which their lengths and ends tell apart. */
static uint64_t add_name(void *context, const char *text)
{
    struct gc_jvms *jvms = ((struct gc_jvm *)context)->jvms;
    size_t length = strlen(text);
    if (length < 2 || length >= sizeof jvms->recent->text)
        return builder_name(jvms->task->builder, text);
    size_t slot = (length * 61 + (uint8_t)text[0] * 7U + (uint8_t)text[length - 2] * 17U +
                   (uint8_t)text[length - 1]) %
                  RECENT_NAMES;
    struct recent_name *recent = &jvms->recent[slot];
    if (memcmp(recent->text, text, length + 1) != 0) {
        memcpy(recent->text, text, length + 1);
        recent->offset = builder_name(jvms->task->builder, text);
    }
    return recent->offset;
}

static void begin_unit(struct gc_jvms *jvms, struct gc_jvm *jvm)
{
    char *path = text_copy(jvms->source);
    if (jvm->label && jvms->all.count > 1)
        text_append(&path, " (JVM %" PRIu64 ", %s)", jvms->written + 1, jvm->label);
    else if (jvms->written > 0)
        text_append(&path, " (JVM %" PRIu64 ")", jvms->written + 1);
    struct trace_source source = {path, "JVM", jvm->host, import_rank(jvms->task, jvms->source)};
    builder_begin_untraced(jvms->task->builder, &source, jvm->pid == NO_VALUE ? 0 : jvm->pid);
    builder_begin_unit(jvms->task->builder, UNIT_GC_EVENTS, "");
    jvm->has_unit = true;
    jvms->written++;
    free(path);
}

static void store_waiting(struct gc_jvms *jvms, struct gc_jvm *jvm)
{
    if (!jvm->has_unit)
        begin_unit(jvms, jvm);
    builder_add_rows(jvms->task->builder, jvm->waiting.items, jvm->waiting.count);
    jvm->waiting.count = 0;
}

static void add_event(void *context, const struct gc_event *event)
{
    enum { BATCH = 64 };
    struct gc_jvm *jvm = context;
    ARRAY_PUSH(&jvm->waiting, *event);
    if (jvm->has_unit ? jvm->waiting.count >= BATCH : jvm->number == jvm->jvms->first_open)
        store_waiting(jvm->jvms, jvm);
}

struct gc_jvm *gc_jvms_add(struct gc_jvms *jvms, const struct decorations *decorations)
{
    struct gc_jvm *jvm = allocate(1, sizeof *jvm);
    *jvm = (struct gc_jvm){
        .parser = {.sink = {jvm, add_name, add_event},
                   .may_have_gap = true,
                   .marking_cycle = NO_VALUE},
        .number = jvms->all.count,
        .jvms = jvms,
        .host = decorations_host(decorations),
        .pid = decorations_pid(decorations),
    };
    ARRAY_PUSH(&jvms->all, jvm);
    return jvm;
}

struct gc_jvm *gc_jvms_find_open(const struct gc_jvms *jvms, uint64_t number)
{
    bool is_open = number >= jvms->first_open && number < jvms->all.count &&
                   !jvms->all.items[number]->has_ended;
    return is_open ? jvms->all.items[number] : NULL;
}

void gc_jvms_end(struct gc_jvms *jvms, struct gc_jvm *jvm)
{
    gc_parser_finish(&jvm->parser);
    jvm->has_ended = true;
    for (; jvms->first_open < jvms->all.count; jvms->first_open++) {
        struct gc_jvm *first = jvms->all.items[jvms->first_open];
        if (first->waiting.count > 0)
            store_waiting(jvms, first);
        if (!first->has_ended)
            return;
        if (first->has_unit)
            builder_end_unit(jvms->task->builder);
        free(first->waiting.items);
        free(first->label);
        free(first->host);
        free(first);
    }
}

void gc_jvms_finish(struct gc_jvms *jvms)
{
    while (jvms->first_open < jvms->all.count)
        gc_jvms_end(jvms, jvms->all.items[jvms->first_open]);
    free(jvms->all.items);
}
