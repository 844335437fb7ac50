#include "import/drmemtrace/overlap_judge.h"

#include "binary/elf_file.h"
#include "trace/load_map.h"

#include <string.h>

/* An address with more rivals than this stays ambiguous. */
enum { MOST_RIVALS = 63 };

#define OBSERVED (UINT64_C(1) << MOST_RIVALS)

struct rival {
    size_t module;
    struct mapping_row mapping;
    const char *path;
    bool sought;
    struct elf_file *file;
};

struct overlap_judge {
    struct trace_builder *builder;
    struct path_rules *rules;
    ARRAY(struct rival) rivals;
    /* By instruction: OBSERVED, and bit n if the nth rival that holds it could have those bytes. */
    struct pair_map verdicts;
};

static bool is_known_rival(const struct overlap_judge *judge, const struct mapping_row *mapping)
{
    for (size_t i = 0; i < judge->rivals.count; i++)
        if (memcmp(&judge->rivals.items[i].mapping, mapping, sizeof *mapping) == 0)
            return true;
    return false;
}

/* A module whose file is gone cannot be ruled out. */
static bool could_hold(struct overlap_judge *judge, struct rival *rival, uint64_t address,
                       const uint8_t *bytes, size_t size)
{
    if (!rival->sought) {
        enum elf_absence absence;
        rival->file = elf_file_find(judge->rules, rival->path, "", &absence);
        rival->sought = true;
    }
    if (!rival->file)
        return true;
    const uint8_t *stored = elf_file_bytes(rival->file, address - rival->mapping.bias, size);
    return stored && memcmp(stored, bytes, size) == 0;
}

void overlap_judge_observe(struct overlap_judge *judge, uint64_t address, const uint8_t *bytes,
                           size_t size)
{
    uint64_t verdict = OBSERVED;
    unsigned holders = 0;
    FOR_EACH (struct rival, rival, &judge->rivals) {
        if (!mapping_holds(&rival->mapping, address))
            continue;
        if (holders == MOST_RIVALS)
            return;
        verdict |= (uint64_t)could_hold(judge, rival, address, bytes, size) << holders++;
    }
    if (holders > 0)
        *pair_map_slot(&judge->verdicts, address, 0) = verdict;
}

static uint64_t resolve(void *context, uint64_t address, uint64_t end)
{
    const struct overlap_judge *judge = context;
    uint64_t possible = ~OBSERVED;
    for (uint64_t at = address; at < end; at++) {
        uint64_t verdict = pair_map_get(&judge->verdicts, at, 0);
        if (verdict)
            possible &= verdict;
    }
    if (!is_power_of_two(possible))
        return MAPPING_AMBIGUOUS;
    unsigned skipped = log2_exact(possible);
    FOR_EACH (const struct rival, rival, &judge->rivals)
        if (mapping_holds(&rival->mapping, address) && skipped-- == 0)
            return rival->file ? rival->module : MAPPING_AMBIGUOUS;
    return MAPPING_AMBIGUOUS;
}

struct overlap_judge *overlap_judge_create(struct trace_builder *builder, struct path_rules *rules)
{
    struct overlap_judge *judge = allocate(1, sizeof *judge);
    *judge = (struct overlap_judge){.builder = builder, .rules = rules};
    const struct mapping_row *loaded = builder->loaded.items;
    for (size_t i = 0; i < builder->loaded.count; i++) {
        bool overlaps = false;
        for (size_t other = 0; other < builder->loaded.count && !overlaps; other++)
            overlaps = mappings_conflict(&loaded[i], &loaded[other]);
        if (!overlaps || is_known_rival(judge, &loaded[i]))
            continue;
        struct rival rival = {
            .module = i, .mapping = loaded[i], .path = builder_text(builder, loaded[i].path)};
        ARRAY_PUSH(&judge->rivals, rival);
    }
    if (judge->rivals.count == 0) {
        free(judge);
        return NULL;
    }
    builder->resolve_overlap = resolve;
    builder->resolver_context = judge;
    return judge;
}

void overlap_judge_forget(struct overlap_judge *judge)
{
    if (judge)
        pair_map_free(&judge->verdicts);
}

void overlap_judge_free(struct overlap_judge *judge)
{
    if (!judge)
        return;
    judge->builder->resolve_overlap = NULL;
    for (size_t i = 0; i < judge->rivals.count; i++)
        elf_file_close(judge->rivals.items[i].file);
    free(judge->rivals.items);
    pair_map_free(&judge->verdicts);
    free(judge);
}
