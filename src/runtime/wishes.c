/* Grants what a program that was built with `hpcmem cc` asks for. */
#include "runtime/burst.h"
#include "runtime/cc/control.h"
#include "runtime/dispatcher.h"
#include "runtime/originals.h"

static void grant(void *opaque)
{
    enum program_wish wish = *(enum program_wish *)opaque;
    struct channel *channel = this_process.channel;
    struct thread *thread = &this_thread;
    if (wish == WISH_WHOLE) {
        if (!channel->keeps_bursts && !atomic_exchange(&channel->wants_whole, true))
            burst_begin(&channel->burst, UINT64_MAX);
        return;
    }
    if (!process_is_itself() || (wish == WISH_LATE_START && this_process.was_switched))
        return;
    /* What the loader has done since our constructor is not published yet, and is taken back. */
    if (wish == WISH_LATE_START && thread_may_write())
        thread->lane.position = thread->lane.lane->written;
    process_note_switch();
    this_process.is_stopped = wish != WISH_START;
    burst_recall_all();
}

EXPORTED void hpcmem_tracer_wish(enum program_wish wish)
{
    if (!this_process.channel)
        return;
    run_natively(grant, &wish);
    continue_translated();
}
