#include "record/own/recipe.h"

#include <string.h>

/* The processor moves a long string of bytes by cache lines. */
enum { LONGEST_BYTEWISE_STRING = 256, STRING_PIECE = 64 };

/* A string that is longer than this was never moved. */
#define LONGEST_STRING (UINT64_C(1) << 40)

static bool fits_in_run(const struct shape *shape, unsigned slot, size_t bits)
{
    return slot + words_for((bits + 7) / 8) <= shape->slots;
}

static bool site_is_sound(const struct shape *shape, const struct shaped_site *site)
{
    bool has_indexes = site->index_size == sizeof(int32_t) || site->index_size == sizeof(int64_t);
    return site->kind < ACCESS_KIND_COUNT && site->form <= SITE_STRING && site->size > 0 &&
           site->slot < shape->slots && site->end_slot < shape->slots &&
           (site->form == SITE_PLAIN || site->form == SITE_STRING ||
            site->deciding_bit < site->mask_bits) &&
           (site->form != SITE_GATHERED || (has_indexes && site->index_size <= site->index_step)) &&
           fits_in_run(shape, site->mask_slot, (size_t)site->elements * site->mask_bits) &&
           fits_in_run(shape, site->index_slot, (size_t)site->elements * site->index_step * 8);
}

/* The program could have overwritten its lane. */
static bool is_sound(const struct recipe *recipe)
{
    const struct shape *shape = &recipe->shape;
    size_t sites = 0;
    size_t references = shape->instruction_count;
    bool ok = shape->stack_slot < shape->slots && shape->slots <= MOST_SLOTS;
    for (size_t i = 0; i < shape->instruction_count; i++) {
        sites += recipe->instructions[i].sites;
        ok = ok && recipe->instructions[i].branch < BRANCH_KIND_COUNT;
    }
    for (const struct shaped_site *site = recipe->sites; site < recipe->sites + shape->site_count;
         site++) {
        references += most_accesses(site->form, site->elements);
        ok = ok && site_is_sound(shape, site);
    }
    return ok && sites == shape->site_count && references <= MAX_BLOCK_REFERENCES;
}

static void summarize(struct recipe *recipe, const struct address_space *space)
{
    const struct shape *shape = &recipe->shape;
    struct placed_module module = address_space_find(space, shape->address);
    recipe->mapping = module.mapping;
    recipe->category = module_category(module);
    const struct elf_file *file = module.file ? module.file->elf : NULL;
    GElf_Shdr unused;
    recipe->starts_program = file && file->header.e_entry + module.bias == shape->address &&
                             elf_file_section(file, ".interp", &unused);
    recipe->branch = recipe->instructions[shape->instruction_count - 1].branch;
    recipe->end = shape->address;
    for (size_t i = 0; i < shape->instruction_count; i++)
        recipe->end += recipe->instructions[i].length;
    recipe->is_plain = true;
    for (size_t i = 0; i < shape->site_count; i++)
        recipe->is_plain &= recipe->sites[i].form == SITE_PLAIN;
}

struct recipe *recipe_create(const uint64_t *content, size_t words,
                             const struct address_space *space)
{
    struct shape shape;
    if (words < words_for(sizeof shape))
        return NULL;
    memcpy(&shape, content, sizeof shape);
    size_t lists = shape.site_count * sizeof(struct shaped_site) +
                   shape.instruction_count * sizeof(struct shaped_instruction);
    if (shape.instruction_count - 1 >= MOST_SHAPE_INSTRUCTIONS ||
        words != words_for(sizeof shape + lists))
        return NULL;

    /* One allocation keeps what a run needs close together. */
    struct recipe *recipe =
        allocate(1, sizeof *recipe + shape.site_count * sizeof(struct quick_site) + lists);
    recipe->shape = shape;
    recipe->dictionary = NO_VALUE;
    recipe->quick_sites = (void *)(recipe + 1);
    recipe->sites = (void *)(recipe->quick_sites + shape.site_count);
    recipe->instructions = (void *)(recipe->sites + shape.site_count);
    memcpy(recipe->sites, (const char *)content + sizeof shape, lists);
    if (!is_sound(recipe)) {
        free(recipe);
        return NULL;
    }
    summarize(recipe, space);
    return recipe;
}

static void add_access(struct block_execution *execution, const struct shaped_site *site,
                       uint64_t address, uint64_t size)
{
    execution->tokens[execution->token_count++] = access_token(site->kind, (uint32_t)size);
    execution->accesses[execution->access_count++] = address;
}

static bool is_enabled(const struct shaped_site *site, const uint64_t *run, unsigned element)
{
    unsigned bit = element * site->mask_bits + site->deciding_bit;
    return element < site->elements && run[site->mask_slot + bit / 64] >> bit % 64 & 1;
}

/* Neighbours that the mask enables make one access. */
static void add_masked(struct block_execution *execution, const struct shaped_site *site,
                       const uint64_t *run)
{
    for (unsigned first = 0, end = 0; first < site->elements; first = ++end) {
        while (is_enabled(site, run, end))
            end++;
        if (end > first)
            add_access(execution, site, site_address(site, run) + (uint64_t)first * site->size,
                       (uint64_t)(end - first) * site->size);
    }
}

static void add_packed(struct block_execution *execution, const struct shaped_site *site,
                       const uint64_t *run)
{
    uint64_t count = 0;
    for (unsigned element = 0; element < site->elements; element++)
        count += is_enabled(site, run, element);
    if (count > 0)
        add_access(execution, site, site_address(site, run), count * site->size);
}

static void add_gathered(struct block_execution *execution, const struct shaped_site *site,
                         const uint64_t *run)
{
    const char *indexes = (const char *)(run + site->index_slot);
    for (unsigned element = 0; element < site->elements; element++) {
        if (!is_enabled(site, run, element))
            continue;
        uint64_t index = 0;
        memcpy(&index, indexes + (size_t)element * site->index_step, site->index_size);
        if (!site->has_unsigned_indexes)
            index = sign_extend(index, site->index_size);
        add_access(execution, site, site_address(site, run) + index * site->index_scale,
                   site->size);
    }
}

static void add_site(struct block_execution *execution, const struct shaped_site *site,
                     const uint64_t *run)
{
    if (site->form == SITE_MASKED)
        add_masked(execution, site, run);
    else if (site->form == SITE_PACKED)
        add_packed(execution, site, run);
    else if (site->form == SITE_GATHERED)
        add_gathered(execution, site, run);
    else
        add_access(execution, site, site_address(site, run), site->size);
}

static void begin_execution(struct block_execution *execution, const struct recipe *recipe)
{
    execution->address = recipe->shape.address;
    execution->token_count = execution->access_count = 0;
}

static void add_instruction(struct block_execution *execution,
                            struct shaped_instruction instruction, enum fetch_kind fetch)
{
    execution->tokens[execution->token_count++] =
        instruction_token(instruction.length, instruction.branch, fetch);
}

/* A string instruction is alone in its block. It is fetched once, and runs once for each piece. */
static void write_string(const struct recipe *recipe, const uint64_t *run,
                         struct trace_builder *builder)
{
    const struct shaped_site *sites = recipe->sites;
    uint64_t travelled = run[sites->end_slot] - run[sites->slot];
    bool goes_down = (int64_t)travelled < 0;
    uint64_t bytes = goes_down ? 0 - travelled : travelled;
    bytes = bytes < LONGEST_STRING ? bytes : 0;
    bool goes_by_lines = sites->size == 1 && !goes_down && bytes > LONGEST_BYTEWISE_STRING;
    uint64_t piece = goes_by_lines ? STRING_PIECE : sites->size;

    struct block_execution execution;
    for (uint64_t done = 0; done == 0 || done < bytes; done += piece) {
        begin_execution(&execution, recipe);
        add_instruction(&execution, *recipe->instructions, done > 0 ? FETCH_REPEAT : FETCH_NORMAL);
        for (size_t i = 0; bytes > 0 && i < recipe->shape.site_count; i++)
            add_access(&execution, &sites[i],
                       site_address(&sites[i], run) + (goes_down ? 0 - done : done),
                       min_u64(piece, bytes - done));
        builder_add_block(builder, &execution, recipe->mapping);
    }
}

void recipe_write_part(const struct recipe *recipe, const uint64_t *run, size_t instructions,
                       struct trace_builder *builder)
{
    if (recipe->shape.site_count > 0 && recipe->sites->form == SITE_STRING) {
        write_string(recipe, run, builder);
        return;
    }
    struct block_execution execution;
    begin_execution(&execution, recipe);
    const struct shaped_site *site = recipe->sites;
    for (size_t i = 0; i < instructions; i++) {
        add_instruction(&execution, recipe->instructions[i], FETCH_NORMAL);
        for (unsigned left = recipe->instructions[i].sites; left > 0; left--)
            add_site(&execution, site++, run);
    }
    builder_add_block(builder, &execution, recipe->mapping);
}

/* Heads are equal, so they keep a stride too, and the runs can be taken as one row of words. */
HOT_LOOP static size_t count_strided_words(const uint64_t *words, size_t count, size_t slots)
{
    enum { GROUP = 16 };
    size_t done = 2 * slots;
    for (; done + GROUP <= count; done += GROUP) {
        uint64_t differences = 0;
        for (size_t i = done; i < done + GROUP; i++)
            differences |= words[i] - 2 * words[i - slots] + words[i - 2 * slots];
        if (differences != 0)
            break;
    }
    while (done < count &&
           words[done] - words[done - slots] == words[done - slots] - words[done - 2 * slots])
        done++;
    return done;
}

size_t recipe_write_strided(const struct recipe *recipe, const uint64_t *run, const uint64_t *end,
                            struct trace_builder *builder)
{
    size_t slots = recipe->shape.slots;
    size_t sites = recipe->shape.site_count;
    size_t most = min_u64(builder_room(builder, sites), LONGEST_LAP);
    size_t count =
        count_strided_words(run, min_u64((size_t)(end - run), most * slots), slots) / slots;
    if (count < SHORTEST_STRIDED_LAP)
        return 0;
    draft_end_lap(builder->draft);
    recipe_copy_offsets(recipe, sites, run, end, 1, builder_add_settled(builder, &recipe->settled));
    builder_extend_lap(builder, &recipe->settled, count - 1);
    draft_end_strided_lap(builder->draft);
    return count;
}

void recipe_write_slowly(struct recipe *recipe, const uint64_t *run, struct trace_builder *builder)
{
    recipe_write_part(recipe, run, recipe->shape.instruction_count, builder);
    if (!recipe->is_plain)
        return;
    const uint64_t *bases;
    builder_settled_block(builder, &recipe->settled, &bases);
    recipe->dictionary = builder->rows[TRACE_DICTIONARIES];
    for (size_t i = 0; i < recipe->shape.site_count; i++) {
        const struct shaped_site *site = &recipe->sites[i];
        /* Slot 0 stands for nothing, but holds the block's number. */
        uint64_t surplus = site->slot == 0 ? recipe->shape.block : 0;
        recipe->quick_sites[i] =
            (struct quick_site){site->displacement - surplus - bases[i], site->slot};
    }
}
