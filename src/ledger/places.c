#include "ledger/places.h"

static const char *pooled(struct places *places, const char *text)
{
    return string_pool_add(&places->texts, text ? text : "");
}

static bool is_same_place(const struct place *a, const struct place *b)
{
    return a->parent == b->parent && a->kind == b->kind && a->module == b->module &&
           a->name == b->name && a->file == b->file && a->line == b->line &&
           a->ordinal == b->ordinal;
}

static void insert(struct places *places, struct place place)
{
    place.module = pooled(places, place.module);
    place.name = pooled(places, place.name);
    place.file = pooled(places, place.file);
    uint32_t number = pair_map_number(&places->numbers, place.key, 0);
    if (number == places->count)
        ARRAY_PUSH(places, place);

    struct place *known = &places->items[number];
    if (!is_same_place(known, &place))
        fatal("error: %s:%u and %s:%u have the same 63-bit hash; analyze their inputs separately",
              known->file, known->line, place.file, place.line);
    known->end_line = (uint32_t)max_u64(known->end_line, place.end_line);
}

uint64_t places_add(struct places *places, struct place place)
{
    const char *texts[] = {place.module, place.name, place.file};
    uint64_t hash =
        hash_pair(place.parent + place.kind, (uint64_t)place.ordinal << 32 | place.line);
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        hash = text_hash(hash, texts[i] ? texts[i] : "");
    /* Neither 0 nor NO_VALUE is a key. */
    place.key = (hash >> 1) + 1;

    uint64_t parent = pair_map_get(&places->numbers, place.parent, 0);
    place.depth = parent ? places->items[parent - 1].depth + 1 : 0;
    insert(places, place);
    return place.key;
}

static void pack_places(void *state, struct buffer *buffer)
{
    const struct places *places = state;
    for (size_t i = 0; i < places->count; i++) {
        pack_bytes(buffer, &places->items[i], sizeof places->items[i]);
        pack_text(buffer, places->items[i].module);
        pack_text(buffer, places->items[i].name);
        pack_text(buffer, places->items[i].file);
    }
}

static void merge_places(void *state, struct unpacker *unpacker)
{
    while (unpack_has_more(unpacker)) {
        size_t size;
        struct place place = *(const struct place *)unpack_bytes(unpacker, &size);
        place.module = unpack_text(unpacker);
        place.name = unpack_text(unpacker);
        place.file = unpack_text(unpacker);
        insert(state, place);
    }
}

/* The better-described come first, so that the driver can fit the others onto them: functions
 * whose line is known, and lines inside loops. */
static int compare_places(const void *left, const void *right)
{
    const struct place *a = left;
    const struct place *b = right;
    static const uint8_t turns[PLACE_KIND_COUNT] = {
        [PLACE_INLINE] = 1, [PLACE_LOOP] = 2, [PLACE_LINE] = 3, [PLACE_PHASE] = 4};
    int order = compare_u64(turns[a->kind], turns[b->kind]);
    if (order == 0)
        order = compare_u64(a->depth, b->depth) * (a->kind == PLACE_LINE ? -1 : 1);
    order = order ? order : compare_u64(b->line, a->line);
    return order ? order : compare_u64(a->key, b->key);
}

void places_publish(struct places *places, uint32_t module, struct publisher *publisher)
{
    team_fold(publisher->team, places, pack_places, merge_places);
    ARRAY_SORT(places, compare_places);
    pair_map_free(&places->numbers);

    struct table table = table_from(&core_tables[CORE_PLACES]);
    for (size_t i = 0; team_is_root(publisher->team) && i < places->count; i++) {
        const struct place *place = &places->items[i];
        uint64_t *row = table_add(
            &table, (uint64_t[PLACE_WIDTH]){module, place->key, place->parent, place->kind});
        row[PLACE_MODULE_NAME] = publisher_text(publisher, place->module);
        row[PLACE_NAME] = publisher_text(publisher, place->name);
        row[PLACE_FILE] = publisher_text(publisher, place->file);
        row[PLACE_FIRST_LINE] = place->line;
        row[PLACE_END_LINE] = place->end_line;
        row[PLACE_ORDINAL] = place->ordinal;
    }
    publish_from_root(publisher, &table);
}

void places_free(struct places *places)
{
    free(places->items);
    pair_map_free(&places->numbers);
    string_pool_free(&places->texts);
}
