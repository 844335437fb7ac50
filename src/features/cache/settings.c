#include "features/cache/settings.h"

static bool read_geometry(void *field, const char *value, struct error *error)
{
    enum { LEAST_LINE = 16, LARGEST_LINE = 1 << 20, MOST_WAYS = 1 << 12, MOST_LINES = 1 << 26 };
    struct cache_geometry *cache = field;
    struct text_list fields = text_split(value, ",");
    bool ok = fields.count == 3 && text_to_size(fields.items[0], &cache->size) &&
              text_to_u64(fields.items[1], &cache->ways) &&
              text_to_size(fields.items[2], &cache->line_size);
    text_list_free(&fields);
    if (!ok)
        return FAIL_USAGE(error, "write SIZE,WAYS,LINE, such as 32K,8,64");
    if (!is_power_of_two(cache->line_size) || cache->line_size < LEAST_LINE ||
        cache->line_size > LARGEST_LINE)
        return FAIL_USAGE(error, "LINE must be a power of two from 16 to 1M");
    if (cache->ways < 1 || cache->ways > MOST_WAYS || cache->size / cache->line_size > MOST_LINES)
        return FAIL_USAGE(error, "a cache can have 1 to 4096 ways, and 2^26 lines at most");
    uint64_t set_size = cache->ways * cache->line_size;
    if (cache->size % set_size != 0 || !is_power_of_two(cache->size / set_size))
        return FAIL_USAGE(error,
                          "the number of sets, SIZE / (WAYS * LINE), must be a power of two");
    return true;
}

static char *spell_geometry(const void *field)
{
    const struct cache_geometry *cache = field;
    return text_format("%ju,%ju,%ju", (uintmax_t)cache->size, (uintmax_t)cache->ways,
                       (uintmax_t)cache->line_size);
}

#define GEOMETRY_OF(cache) \
    .field = (cache) * sizeof(struct cache_geometry), .read = read_geometry, .spell = spell_geometry

const struct option_spec cache_options[] = {
    {"I1", "SIZE,WAYS,LINE", "the instruction cache", "32K,8,64", GEOMETRY_OF(CACHE_I1),
     .settings_row = 7},
    {"D1", "SIZE,WAYS,LINE", "the data cache", "32K,8,64", GEOMETRY_OF(CACHE_D1),
     .settings_row = 8},
    {"LL", "SIZE,WAYS,LINE", "the last-level cache", "8M,16,64", GEOMETRY_OF(CACHE_LL),
     .settings_row = 9},
    {0},
};
