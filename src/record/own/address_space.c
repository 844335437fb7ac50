#include "record/own/address_space.h"

#include <string.h>

/* A row spans the whole file, for its variables. */
static struct mapping_row describe(struct code_mapping mapping, const struct module_file *file,
                                   struct trace_builder *builder)
{
    struct mapping_row row = {mapping.start, mapping.end, .bias = mapping.start - mapping.offset};
    if (file->elf && elf_file_find_bias(file->elf, mapping.start, mapping.offset, &row.bias)) {
        row.start = row.bias + file->elf->extent.start;
        row.end = row.bias + file->elf->extent.end;
    }
    row.path = builder_store_text(builder, &builder->text, file->path);
    row.build_id =
        builder_store_text(builder, &builder->text, file->elf ? file->elf->build_id : "");
    return row;
}

static uint64_t store_row(struct address_space *space, struct mapping_row row,
                          struct trace_builder *builder)
{
    uint64_t *known = pair_map_slot(&space->rows, hash_pair(row.path, row.build_id), row.bias);
    if (*known == 0) {
        uint64_t number = builder->rows[TRACE_MAPPINGS];
        if (space->mappings.count == 0)
            space->first_row = number;
        space->rows_in_sequence += number == space->first_row + space->mappings.count;
        ARRAY_PUSH(&space->mappings, row);
        builder_append(builder, TRACE_MAPPINGS, &row, 1);
        *known = number + 1;
    }
    return *known - 1;
}

void address_space_map(struct address_space *space, struct code_mapping mapping,
                       struct module_file *file, struct trace_builder *builder)
{
    struct mapping_row row = describe(mapping, file, builder);
    struct placed_code added = {{mapping.start, mapping.end}, {file, row.bias, MAPPING_NONE}};
    if (!file->is_tracer)
        added.module.mapping = store_row(space, row, builder);
    size_t kept = 0;
    FOR_EACH (const struct placed_code, old, &space->code)
        if (old->range.end <= mapping.start || mapping.end <= old->range.start)
            space->code.items[kept++] = *old;
    space->code.count = kept;

    size_t place = ARRAY_COUNT_AT_OR_BELOW(&space->code, mapping.start);
    ARRAY_PUSH(&space->code, added);
    memmove(space->code.items + place + 1, space->code.items + place,
            (kept - place) * sizeof added);
    space->code.items[place] = added;
}

struct placed_module address_space_find(const struct address_space *space, uint64_t address)
{
    size_t below = ARRAY_COUNT_AT_OR_BELOW(&space->code, address);
    if (below > 0 && range_holds(space->code.items[below - 1].range, address))
        return space->code.items[below - 1].module;
    return (struct placed_module){.mapping = MAPPING_NONE};
}

uint64_t address_space_store(struct address_space *space, struct trace_builder *builder)
{
    /* The rows of other processes may have come between. */
    if (space->rows_in_sequence < space->mappings.count) {
        space->first_row = builder->rows[TRACE_MAPPINGS];
        space->rows_in_sequence = space->mappings.count;
        builder_append(builder, TRACE_MAPPINGS, space->mappings.items, space->mappings.count);
    }
    return space->first_row;
}

void address_space_free(struct address_space *space)
{
    free(space->code.items);
    free(space->mappings.items);
    pair_map_free(&space->rows);
}
