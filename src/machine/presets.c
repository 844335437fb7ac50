#include "machine/presets.h"

#include "base/text.h"

#include <strings.h>

#define KIB(size, ways) \
    { \
        (size) * UINT64_C(1024), ways, 64 \
    }
#define MIB(size, ways) KIB((size)*1024, ways)

/* Caches are I1, D1, LL and L2. Those of x86-64 are as CPUID gives them; the Xeons are the 8180,
 * the 8380 and the 8480. The last level's ways of Grace and the TLB of A64FX are assumed. */
static const struct machine presets[] = {
    {"zen2", {KIB(32, 8), KIB(32, 8), MIB(16, 16), KIB(512, 8)}, 4, true, 2048, .page_size = 4096},
    {"zen3", {KIB(32, 8), KIB(32, 8), MIB(32, 16), KIB(512, 8)}, 8, true, 2048, .page_size = 4096},
    {"zen4", {KIB(32, 8), KIB(32, 8), MIB(32, 16), MIB(1, 8)}, 8, true, 3072, .page_size = 4096},
    {"zen5", {KIB(32, 8), KIB(48, 12), MIB(32, 16), MIB(1, 16)}, 8, true, 4096, .page_size = 4096},
    {"skylake",
     {KIB(32, 8), KIB(32, 8), KIB(28 * 1408, 11), MIB(1, 16)},
     28,
     true,
     1536,
     .page_size = 4096},
    {"icelake",
     {KIB(32, 8), KIB(48, 12), MIB(60, 12), KIB(1280, 20)},
     40,
     true,
     2048,
     .page_size = 4096},
    {"sapphirerapids",
     {KIB(32, 8), KIB(48, 12), MIB(105, 15), MIB(2, 16)},
     56,
     true,
     2048,
     .page_size = 4096},
    {"grace",
     {KIB(64, 4), KIB(64, 4), MIB(114, 12), MIB(1, 8)},
     72,
     true,
     2048,
     .page_size = 65536},
    {"a64fx",
     {{64 << 10, 4, 256}, {64 << 10, 4, 256}, {8 << 20, 16, 256}},
     12,
     false,
     1024,
     .page_size = 65536},
};

bool machine_preset(struct machine *machine, const char *name)
{
    for (size_t i = 0; i < COUNT_OF(presets); i++) {
        if (strcasecmp(name, presets[i].name) == 0) {
            *machine = presets[i];
            machine->memory_domains = 1; /* a processor's name does not tell the node's */
            return true;
        }
    }
    return false;
}

char *machine_preset_names(void)
{
    char *names = NULL;
    for (size_t i = 0; i < COUNT_OF(presets); i++)
        text_append(&names, "%s%s", i ? ", " : "", presets[i].name);
    return names;
}

static bool have_same(const struct machine *a, const struct machine *b, enum cache_name name)
{
    return a->caches[name].size == b->caches[name].size &&
           a->caches[name].ways == b->caches[name].ways;
}

uint64_t machine_guess_tlb_entries(const struct machine *machine)
{
    enum { USUAL_ENTRIES = 2048 };
    for (size_t i = 0; i < COUNT_OF(presets); i++)
        if (have_same(machine, &presets[i], CACHE_D1) && have_same(machine, &presets[i], CACHE_L2))
            return presets[i].tlb_entries;
    return USUAL_ENTRIES;
}
