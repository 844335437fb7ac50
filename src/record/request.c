#include "record/request.h"

#include "base/number_list.h"

uint64_t request_count_traced(const struct recording_request *request, uint64_t ranks)
{
    uint64_t count = 0;
    for (uint64_t rank = 0; rank < ranks; rank++)
        count += !request->ranks || number_list_holds(request->ranks, rank);
    return count;
}
