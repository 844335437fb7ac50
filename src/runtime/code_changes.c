/* The dispatcher sees how translated threads change code, but not how native ones do. So while a
 * native thread may be doing that, the others run natively too, and afterwards all is checked. */
#include "runtime/code_changes.h"

#include "runtime/burst.h"
#include "runtime/code_map.h"
#include "runtime/dispatcher.h"
#include "runtime/originals.h"

static bool is_recorded(void)
{
    return this_process.lane.lane && process_is_itself();
}

static void begin_change(void *stops_others)
{
    if (this_thread.is_in_burst || !is_recorded())
        return;
    *(bool *)stops_others = true;
    this_process.code_changers++;
    burst_recall_all();
    /* A check that is under way reads the code. */
    process_lock();
    process_unlock();
}

/* A thread that was translated at first may have left the burst meanwhile. */
static void end_change(void *stops_others)
{
    if (!is_recorded())
        return;
    process_lock();
    code_map_expire();
    this_process.code_is_suspect = true;
    this_process.code_changers -= *(bool *)stops_others;
    process_unlock();
    burst_recall_all();
}

void code_changes_note(const void *start, size_t size)
{
    if (code_map_overlaps(address_of(start), address_of(start) + size))
        run_natively(end_change, &(bool){false});
}

EXPORTED int dlclose(void *handle)
{
    bool stops_others = false;
    run_natively(begin_change, &stops_others);
    int result = originals()->dlclose(handle);
    run_natively(end_change, &stops_others);
    return result;
}

/* This is how UCX and Open MPI patch the C library. */
EXPORTED int mprotect(void *addr, size_t len, int prot)
{
    bool stops_others = false;
    if (!(prot & PROT_EXEC) && !code_map_overlaps(address_of(addr), address_of(addr) + len))
        return originals()->mprotect(addr, len, prot);
    run_natively(begin_change, &stops_others);
    int result = originals()->mprotect(addr, len, prot);
    run_natively(end_change, &stops_others);
    return result;
}
