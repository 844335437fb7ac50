#include "record/own/recorded_process.h"

#include <string.h>

/* No process translates so many. */
enum { MOST_BLOCKS = 1 << 24 };

static bool read_mapping(struct recorded_process *process, const uint64_t *content, size_t bytes,
                         struct module_files *files, struct trace_builder *builder)
{
    struct code_mapping mapping;
    const char *path = (const char *)content + sizeof mapping;
    if (bytes <= sizeof mapping || !memchr(path, '\0', bytes - sizeof mapping))
        return false;
    memcpy(&mapping, content, sizeof mapping);
    address_space_map(&process->space, mapping, module_files_find(files, path), builder);
    return true;
}

static bool read_shape(struct recorded_process *process, const uint64_t *content, size_t words)
{
    struct recipe *recipe = recipe_create(content, words, &process->space);
    if (!recipe || recipe->shape.block < process->recipes.count ||
        recipe->shape.block >= MOST_BLOCKS) {
        free(recipe);
        return false;
    }
    while (process->recipes.count < recipe->shape.block)
        ARRAY_PUSH(&process->recipes, NULL);
    ARRAY_PUSH(&process->recipes, recipe);
    return true;
}

bool process_read_record(struct recorded_process *process, struct record_head head,
                         const uint64_t *content, struct module_files *files,
                         struct trace_builder *builder)
{
    size_t bytes = head.number * sizeof *content;
    switch (head.kind) {
    case RECORD_PROGRAM:
        free(process->program);
        process->program =
            text_copy_prefix((const char *)content, strnlen((const char *)content, bytes));
        return true;
    case RECORD_MAPPING:
        return read_mapping(process, content, bytes, files, builder);
    case RECORD_SHAPE:
        return read_shape(process, content, head.number);
    case RECORD_SWITCH:
        process->row.flags |= PROCESS_WINDOW;
        return true;
    default:
        return head.kind == RECORD_WRAP;
    }
}

void process_store(struct recorded_process *process, struct trace_builder *builder)
{
    struct process_row *row = &process->row;
    row->source = builder_store_text(builder, &builder->text, process->program);
    row->first_mapping = address_space_store(&process->space, builder);
    row->mappings = process->space.mappings.count;
    if (process->first_row && memcmp(row, &process->stored, sizeof *row) == 0)
        return;
    builder_append(builder, TRACE_PROCESSES, row, 1);
    process->stored = *row;
    if (!process->first_row)
        process->first_row = builder->rows[TRACE_PROCESSES];
}

void process_forget_code(struct recorded_process *process)
{
    for (; process->recipes.count > 0; process->recipes.count--)
        free(*ARRAY_LAST(&process->recipes));
    coverage_free(&process->coverage);
}

void process_destroy(struct recorded_process *process)
{
    process_forget_code(process);
    free(process->recipes.items);
    address_space_free(&process->space);
    free(process->held_events.items);
    free(process->program);
    free(process);
}
