#include "team/timings.h"

#include "base/number.h"
#include "base/text.h"
#include "team/progress.h"

#include <stdio.h>
#include <sys/resource.h>

struct timings timings_start(void)
{
    return (struct timings){.last = seconds_now()};
}

void timings_charge(struct timings *timings, enum phase phase)
{
    double now = seconds_now();
    timings->microseconds[phase] += (uint64_t)((now - timings->last) * 1e6);
    timings->last = now;
}

/* Collective. */
static void print_spread(const struct team *team, const char *name, uint64_t value, double scale)
{
    uint64_t least = value;
    uint64_t most = value;
    team_combine(team, &least, 1, TEAM_MIN);
    team_combine(team, &most, 1, TEAM_MAX);
    uint64_t sum = team_sum(team, value);
    if (team_is_root(team) && sum > 0)
        fprintf(stderr, "  %-22s %10.3f %10.3f %10.3f\n", name, (double)least / scale,
                (double)sum / team->size / scale, (double)most / scale);
}

void timings_print(const struct timings *timings, const struct team *team)
{
    static const char *const names[PHASE_COUNT] = {
        "find inputs (s)",      "import (s)", "plan (s)",      "scan (s)",  "wait for ranks (s)",
        "slice boundaries (s)", "reduce (s)", "correlate (s)", "write (s)",
    };
    if (team_is_root(team))
        fprintf(stderr, "Across %u rank%s\n  %-22s %10s %10s %10s\n", team->size,
                plural_ending(team->size), "", "min", "mean", "max");
    for (size_t phase = 0; phase < PHASE_COUNT; phase++)
        print_spread(team, names[phase], timings->microseconds[phase], 1e6);
    print_spread(team, "references (millions)", timings->references, 1e6);
    print_spread(team, "sent to ranks (MiB)", team->transport ? team->transport->bytes_sent() : 0,
                 1 << 20);
    struct rusage usage = {0};
    getrusage(RUSAGE_SELF, &usage);
    print_spread(team, "peak memory (MiB)", (uint64_t)usage.ru_maxrss, 1024);
}
