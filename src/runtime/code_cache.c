#include "runtime/code_cache.h"

#include "base/array.h"
#include "runtime/code_map.h"
#include "runtime/process.h"

#include <string.h>
#include <sys/mman.h>

enum { CODE_BYTES = 64 << 20, MOST_BLOCKS = 3 << 17, MOST_POINTS = 4 << 20, INDEX_SIZE = 1 << 20 };

struct cached_block {
    struct translation translation;
    uint64_t inode;  /* of the native code's file */
    uint32_t digest; /* of that code */
    bool is_retired;
};

struct code_cache {
    uint8_t *code;
    size_t code_used;
    size_t points_used;
    _Atomic uint32_t block_count;
    struct translation_request request;
    struct jump_table jumps;
    uint32_t index[INDEX_SIZE]; /* the latest block of each address; 0 for none */
    struct cached_block blocks[MOST_BLOCKS];
    struct recovery_point points[MOST_POINTS];
};

static struct code_cache *_Atomic cache;

static struct cached_block *begin_block(struct code_cache *to, uint64_t address)
{
    struct cached_block *block = &to->blocks[to->block_count];
    *block = (struct cached_block){.translation = {.address = address,
                                                   .code = to->code + to->code_used,
                                                   .points = to->points + to->points_used}};
    return block;
}

static void end_block(struct code_cache *to, const struct translation *block)
{
    to->code_used += block->code_size;
    to->points_used += block->point_count;
    to->block_count++;
}

bool code_cache_create(const struct machine_state *state, void (*dispatch)(void))
{
    if (cache)
        return true;
    if (!machine_is_supported()) {
        process_report(OBSTACLE_PROCESSOR);
        return false;
    }
    struct code_cache *created = process_map(sizeof *created, PROT_READ | PROT_WRITE);
    uint8_t *code = created ? process_map(CODE_BYTES, PROT_READ | PROT_WRITE | PROT_EXEC) : NULL;
    if (!code) {
        process_unmap(created, sizeof *created);
        process_report(OBSTACLE_EXECUTABLE_MEMORY);
        return false;
    }
    created->code = code;
    struct translation *routines = &begin_block(created, 0)->translation;
    machine_write_routines(routines, state, &created->jumps, dispatch);
    end_block(created, routines);
    cache = created;
    return true;
}

void code_cache_destroy(void)
{
    struct code_cache *old = atomic_exchange(&cache, NULL);
    if (old)
        process_unmap(old->code, CODE_BYTES);
    process_unmap(old, sizeof *old);
}

static uint32_t digest_of(const struct translation *block)
{
    const uint8_t *bytes = pointer_to(block->address);
    uint64_t digest = 0;
    for (size_t done = 0; done < block->length; done += sizeof(uint64_t)) {
        uint64_t word = 0;
        memcpy(&word, bytes + done, min_u64(sizeof word, block->length - done));
        digest = hash_pair(digest, word);
    }
    return (uint32_t)digest;
}

/* Blocks that lie near each other share pages of the index. */
static uint32_t *index_entry(uint64_t address)
{
    enum { NEARBY = 1024 };
    struct code_cache *in = cache;
    size_t at = (hash_pair(address / NEARBY, 0) + address % NEARBY / 4) % INDEX_SIZE;
    while (in->index[at] && in->blocks[in->index[at]].translation.address != address)
        at = (at + 1) % INDEX_SIZE;
    return &in->index[at];
}

static const struct translation *find_translated(uint64_t address)
{
    uint32_t number = *index_entry(address);
    const struct cached_block *block = &cache->blocks[number];
    return number > 0 && !block->is_retired ? &block->translation : NULL;
}

static bool announce_shape(const struct translation_request *request)
{
    const struct shape *shape = &request->shape;
    size_t sites = shape->site_count * sizeof *request->sites;
    size_t instructions = shape->instruction_count * sizeof *request->instructions;
    char *content = lane_add(&this_process.lane, RECORD_SHAPE, sizeof *shape + sites + instructions,
                             shortly_after_burst(this_process.channel));
    if (!content)
        return false;
    memcpy(content, shape, sizeof *shape);
    memcpy(content + sizeof *shape, request->sites, sites);
    memcpy(content + sizeof *shape + sites, request->instructions, instructions);
    lane_publish(&this_process.lane);
    return true;
}

/* Each link that is made now spares a visit to the dispatcher. */
static void link_known_targets(const struct translation *block)
{
    for (enum exit_kind kind = EXIT_TAKEN; kind < EXIT_KIND_COUNT; kind++) {
        const struct block_exit *exit = &block->exits[kind];
        const struct translation *target = exit->link ? find_translated(exit->target) : NULL;
        if (target)
            machine_link(block, kind, target->entry);
    }
}

static const struct translation *refuse(enum obstacle obstacle)
{
    process_report(obstacle);
    return NULL;
}

static const struct translation *translate(uint64_t address)
{
    const struct code_region *region = code_map_find(address);
    if (!region || !region->is_constant)
        return region ? refuse(OBSTACLE_GENERATED_CODE) : NULL;
    if (cache->block_count == MOST_BLOCKS || cache->code_used + MOST_BLOCK_CODE > CODE_BYTES ||
        cache->points_used + MOST_BLOCK_POINTS > MOST_POINTS)
        return refuse(OBSTACLE_CODE_SIZE);

    struct translation_request *request = &cache->request;
    request->number = cache->block_count;
    request->end = region->end;
    request->is_silent = is_own_code(address);
    struct cached_block *block = begin_block(cache, address);
    if (!machine_translate(&block->translation, request))
        return refuse(OBSTACLE_INSTRUCTION);
    if (!request->is_silent && !announce_shape(request))
        return NULL;
    block->inode = region->inode;
    block->digest = digest_of(&block->translation);
    end_block(cache, &block->translation);
    *index_entry(address) = request->number;
    link_known_targets(&block->translation);
    return &block->translation;
}

const struct translation *code_cache_find(uint64_t address)
{
    const struct translation *block = find_translated(address);
    return block ? block : translate(address);
}

static _Atomic uint32_t *jump_bucket(const struct translation *block)
{
    return cache->jumps.buckets[machine_jump_bucket(block->address)];
}

void code_cache_link(uint32_t exit, const struct translation *to)
{
    if (exit != 0) {
        machine_link(code_cache_block(exit / EXIT_KIND_COUNT), exit % EXIT_KIND_COUNT, to->entry);
        return;
    }
    _Atomic uint32_t *bucket = jump_bucket(to);
    uint32_t entry = machine_jump_entry(to);
    for (size_t way = 0; way < JUMP_TABLE_WAYS && entry != 0; way++) {
        uint32_t displaced = atomic_exchange(&bucket[way], entry);
        entry = displaced == machine_jump_entry(to) ? 0 : displaced;
    }
}

static void retire(struct cached_block *block)
{
    block->is_retired = true;
    machine_retire(&block->translation);
    _Atomic uint32_t *bucket = jump_bucket(&block->translation);
    for (size_t way = 0; way < JUMP_TABLE_WAYS; way++)
        if (bucket[way] == machine_jump_entry(&block->translation))
            bucket[way] = 0;
}

void code_cache_retire(uint64_t start, uint64_t end)
{
    struct cached_block *after = cache->blocks + cache->block_count;
    for (struct cached_block *block = cache->blocks + 1; block < after; block++)
        if (!block->is_retired && block->translation.address < end &&
            start < block->translation.address + block->translation.length)
            retire(block);
}

static bool is_unchanged(const struct cached_block *block)
{
    const struct translation *translation = &block->translation;
    const struct code_region *region = code_map_find_known(translation->address);
    return region && region->is_constant &&
           translation->address + translation->length <= region->end &&
           region->inode == block->inode && digest_of(translation) == block->digest;
}

void code_cache_check(void)
{
    code_map_expire();
    struct cached_block *after = cache->blocks + cache->block_count;
    for (struct cached_block *block = cache->blocks + 1; block < after; block++)
        if (!block->is_retired && !is_unchanged(block))
            retire(block);
}

const struct translation *code_cache_block(uint32_t number)
{
    return &cache->blocks[number].translation;
}

const struct translation *code_cache_block_at(uint64_t pc, uint32_t *number)
{
    const struct code_cache *in = cache;
    if (!in || pc - address_of(in->code) >= CODE_BYTES)
        return NULL;
    size_t count;
    COUNT_LEADING(count, in->block_count, i, address_of(in->blocks[i].translation.code) <= pc);
    *number = (uint32_t)count - 1;
    return &in->blocks[*number].translation;
}
