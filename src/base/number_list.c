#include "base/number_list.h"

#include <ctype.h>
#include <stdlib.h>

/* Reads one number or range, and the comma after it. Returns NULL if there is none. */
static const char *read_range(const char *at, uint64_t *first, uint64_t *last)
{
    char *end;
    if (!isdigit((unsigned char)*at))
        return NULL;
    *first = *last = strtoull(at, &end, 10);
    if (end[0] == '-' && isdigit((unsigned char)end[1]))
        *last = strtoull(end + 1, &end, 10);
    if (*first > *last || (*end && *end != ','))
        return NULL;
    return *end ? end + 1 : end;
}

bool number_list_is_valid(const char *list)
{
    uint64_t first;
    uint64_t last;
    do
        list = read_range(list, &first, &last);
    while (list && *list);
    return list != NULL;
}

bool number_list_holds(const char *list, uint64_t number)
{
    uint64_t first;
    uint64_t last;
    while ((list = read_range(list, &first, &last)))
        if (first <= number && number <= last)
            return true;
    return false;
}
