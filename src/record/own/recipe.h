/* Turns the logged runs of one translated block into executions for the store. */
#pragma once

#include "record/own/address_space.h"
#include "runtime/shape.h"

enum { SHORTEST_STRIDED_LAP = 24 };

/* What a site's slot needs to become the offset that a chunk holds. */
struct quick_site {
    uint64_t shift;
    uint64_t slot;
};

struct recipe {
    struct shape shape;
    enum branch_kind branch; /* of its last instruction */
    enum category category;
    bool starts_program;
    uint64_t end; /* of its code */
    uint64_t mapping;
    uint64_t executions;
    struct shaped_site *sites;
    struct shaped_instruction *instructions;

    /* If all sites are plain, every run is the same block of the store. */
    bool is_plain;
    uint64_t dictionary; /* in which the next two hold */
    struct settled_block settled;
    struct quick_site *quick_sites;
};

/* From the content of a RECORD_SHAPE. NULL if that is not sound. The caller frees. */
struct recipe *recipe_create(const uint64_t *content, size_t words,
                             const struct address_space *space);

/* The address of a plain site. */
static inline uint64_t site_address(const struct shaped_site *site, const uint64_t *run)
{
    return (site->slot > 0 ? run[site->slot] : 0) + site->displacement;
}

/* Writes the first so many instructions of one run. */
void recipe_write_part(const struct recipe *recipe, const uint64_t *run, size_t instructions,
                       struct trace_builder *builder);

/* For a run that is not in the builder's dictionary yet, or does not fit in its chunk. */
void recipe_write_slowly(struct recipe *recipe, const uint64_t *run, struct trace_builder *builder);

/* For a run of a settled block, for which the chunk has room. Writes it and those after it that
 * keep its strides, if they are many. Returns how many it has written, which may be none. */
size_t recipe_write_strided(const struct recipe *recipe, const uint64_t *run, const uint64_t *end,
                            struct trace_builder *builder);

/* Takes the first run, and up to `most` more of the same block before `end`. Returns how many. */
__attribute__((always_inline)) static inline size_t
recipe_copy_offsets(const struct recipe *recipe, size_t site_count, const uint64_t *restrict run,
                    const uint64_t *end, size_t most, uint64_t *restrict offsets)
{
    const struct quick_site *restrict sites = recipe->quick_sites;
    const size_t slots = recipe->shape.slots;
    const uint64_t head = *run;
    for (size_t count = 1;; count++) {
#pragma GCC unroll 4
        for (size_t i = 0; i < site_count; i++)
            *offsets++ = run[sites[i].slot] + sites[i].shift;
        run += slots;
        if (run + slots > end || *run != head || count > most)
            return count;
    }
}

/* Writes the first run, and perhaps more of the same block that follow it before `end`. Returns how
 * many. */
__attribute__((always_inline)) static inline size_t recipe_write(struct recipe *recipe,
                                                                 const uint64_t *run,
                                                                 const uint64_t *end,
                                                                 struct trace_builder *builder)
{
    const size_t site_count = recipe->shape.site_count;
    if (UNLIKELY(recipe->dictionary != builder->rows[TRACE_DICTIONARIES] ||
                 !builder_has_room(builder, site_count))) {
        recipe_write_slowly(recipe, run, builder);
        return 1;
    }
    const uint64_t *next = run + recipe->shape.slots;
    if (next == end || *next != *run)
        return recipe_copy_offsets(recipe, site_count, run, next, 0,
                                   builder_add_settled(builder, &recipe->settled));
    const uint64_t *far = run + SHORTEST_STRIDED_LAP * (size_t)recipe->shape.slots;
    size_t strided =
        far < end && *far == *run ? recipe_write_strided(recipe, run, end, builder) : 0;
    if (strided > 0)
        return strided;
    uint64_t *offsets = builder_add_settled(builder, &recipe->settled);
    size_t room = builder_lap_room(builder, &recipe->settled);
    size_t count = recipe_copy_offsets(recipe, site_count, run, end, room, offsets);
    builder_extend_lap(builder, &recipe->settled, count - 1);
    return count;
}
