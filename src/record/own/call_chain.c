#include "record/own/call_chain.h"

#include "import/unit_builder.h"

#include <string.h>

/* Above these, a return address can have a signature. */
#define ADDRESS_BITS ((UINT64_C(1) << 48) - 1)

bool snapshot_read(struct snapshot *snapshot, const uint64_t *words, size_t count)
{
    size_t frame_words = words_for(sizeof snapshot->frame);
    if (count < frame_words)
        return false;
    *snapshot = (struct snapshot){.stack = words + frame_words, .words = count - frame_words};
    memcpy(&snapshot->frame, words, sizeof snapshot->frame);
    return true;
}

/* 0 outside the snapshot. */
static uint64_t read_word(const struct snapshot *snapshot, uint64_t address)
{
    uint64_t index = (address - snapshot->frame.stack_pointer) / sizeof(uint64_t);
    return index < snapshot->words ? snapshot->stack[index] : 0;
}

static uint64_t evaluate(struct rule_address address, struct frame frame, uint64_t top)
{
    const uint64_t bases[] = {[BASE_STACK_POINTER] = frame.stack_pointer,
                              [BASE_FRAME_POINTER] = frame.frame_pointer,
                              [BASE_FRAME_TOP] = top};
    return address.base == BASE_NONE ? 0 : bases[address.base] + address.offset;
}

/* Its pc is 0 if there is none. */
static struct frame find_caller(struct frame frame, struct frame_rule rule,
                                const struct snapshot *snapshot)
{
    uint64_t top = evaluate(rule.top, frame, 0);
    if (rule.top_is_saved)
        top = read_word(snapshot, top);
    struct frame caller = {0, top, frame.frame_pointer, 0};
    if (rule.return_address.base == BASE_NONE)
        caller.pc = frame.link_register;
    else if (top > frame.stack_pointer)
        caller.pc = read_word(snapshot, evaluate(rule.return_address, frame, top));
    caller.pc &= ADDRESS_BITS;
    /* In a function's last instructions, the rule still names the place that was popped. */
    uint64_t saved = evaluate(rule.frame_pointer, frame, top);
    if (saved >= frame.stack_pointer)
        caller.frame_pointer = read_word(snapshot, saved);
    return caller;
}

void call_chain_unwind(struct call_chain *chain, const struct snapshot *snapshot,
                       const struct address_space *space)
{
    chain->count = 0;
    chain->begins_in_tracer = false;
    bool has_called = false;
    for (struct frame frame = snapshot->frame; frame.pc != 0 && chain->count < DEEPEST_CHAIN;) {
        uint64_t address = frame.pc - has_called;
        struct placed_module module = address_space_find(space, address);
        struct module_file *file = module.file;
        if (!file && has_called)
            return;
        if (file && file->is_tracer)
            chain->begins_in_tracer |= chain->count == 0;
        else
            chain->links[chain->count++] =
                (struct chain_link){address, frame.stack_pointer - sizeof(uint64_t), module};
        struct frame_rule rule = frame_rule_at(file ? &file->rules : NULL, file ? file->elf : NULL,
                                               address - module.bias);
        frame = find_caller(frame, rule, snapshot);
        has_called = !rule.is_signal_frame;
    }
}

static bool is_in_application(const struct chain_link *link)
{
    return module_category(link->module) == CATEGORY_APPLICATION;
}

uint64_t call_chain_store(const struct call_chain *chain, size_t first,
                          struct trace_builder *builder)
{
    uint64_t row = NO_VALUE;
    for (size_t i = chain->count; i-- > first;) {
        const struct chain_link *link = &chain->links[i];
        if (i == first || is_in_application(link) || is_in_application(link - 1) ||
            (i + 1 < chain->count && is_in_application(link + 1)))
            row = builder_frame(builder, (struct frame_row){row, FRAME_CALLED, link->module.mapping,
                                                            link->address});
    }
    return row;
}
