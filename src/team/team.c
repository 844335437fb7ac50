#include "team/team.h"

#include "base/number.h"
#include "base/text.h"

bool team_agree(const struct team *team, struct error *error)
{
    uint64_t first_failed = error_is_set(error) ? team->rank : team->size;
    team_combine(team, &first_failed, 1, TEAM_MIN);
    if (first_failed == team->size)
        return true;
    if (team->size > 1)
        team->transport->broadcast(error, sizeof *error, (uint32_t)first_failed);
    return false;
}

void team_combine(const struct team *team, uint64_t *values, size_t count,
                  enum team_operation operation)
{
    if (team->size > 1)
        team->transport->combine(values, count, operation);
}

uint64_t team_sum(const struct team *team, uint64_t value)
{
    team_combine(team, &value, 1, TEAM_SUM);
    return value;
}

void team_broadcast(const struct team *team, struct buffer *buffer)
{
    if (team->size == 1)
        return;
    team->transport->broadcast(&buffer->count, sizeof buffer->count, 0);
    ARRAY_RESERVE(buffer, buffer->count);
    team->transport->broadcast(buffer->items, buffer->count, 0);
}

void team_broadcast_text(const struct team *team, char **text)
{
    struct buffer packed = {0};
    pack_text(&packed, team_is_root(team) ? *text : "");
    team_broadcast(team, &packed);
    free(*text);
    *text = text_copy(unpack_text(&(struct unpacker){.buffer = &packed}));
    free(packed.items);
}

void team_gather_all(const struct team *team, struct buffer *buffer)
{
    if (team->size == 1)
        return;
    struct buffer all = {0};
    team->transport->gather_all(buffer, &all);
    free(buffer->items);
    *buffer = all;
}

void team_send(const struct team *team, uint32_t to, const void *bytes, size_t size)
{
    team->transport->send(&size, sizeof size, to);
    team->transport->send(bytes, size, to);
}

void team_receive(const struct team *team, uint32_t from, struct buffer *buffer)
{
    team->transport->receive(&buffer->count, sizeof buffer->count, from);
    ARRAY_RESERVE(buffer, buffer->count);
    team->transport->receive(buffer->items, buffer->count, from);
}

void team_fold(const struct team *team, void *state, void (*pack)(void *state, struct buffer *),
               void (*merge)(void *state, struct unpacker *))
{
    struct buffer packed = {0};
    for (uint32_t step = 1; step < team->size; step *= 2) {
        if (team->rank & step) {
            packed.count = 0;
            pack(state, &packed);
            team_send(team, team->rank - step, packed.items, packed.count);
            break;
        }
        if (team->rank + step < team->size) {
            team_receive(team, team->rank + step, &packed);
            merge(state, &(struct unpacker){.buffer = &packed});
        }
    }
    free(packed.items);
}

uint32_t team_owner(const struct team *team, uint64_t first, uint64_t second)
{
    return (uint32_t)((hash_pair(first, second) >> 32) * team->size >> 32);
}
