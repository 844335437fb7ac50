#include "runtime/originals.h"

struct originals found_originals;
atomic_bool originals_are_found;

#define FIND_ORIGINAL(name) *(void **)&found_originals.name = dlsym(RTLD_NEXT, #name);

void originals_find(void)
{
    originals_are_found = true;
    FOR_EACH_ORIGINAL(FIND_ORIGINAL)
}
