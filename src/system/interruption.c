#include "system/interruption.h"

#include "base/memory.h"
#include "system/clock.h"

#include <signal.h>

static const struct {
    int number;
    const char *name;
    double seconds_of_grace;
} signals[] = {{SIGTERM, "TERM", 0.5}, {SIGINT, "INT", 0.5}, {SIGUSR1, "USR1", 20}};

static struct sigaction earlier_actions[COUNT_OF(signals)];
static volatile sig_atomic_t latest; /* an index plus 1 */
static double first_noticed;

static void note_signal(int number)
{
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        if (signals[i].number == number)
            latest = (sig_atomic_t)i + 1;
}

void interruption_watch(void)
{
    for (size_t i = 0; i < COUNT_OF(signals); i++) {
        sigaction(signals[i].number, NULL, &earlier_actions[i]);
        if (earlier_actions[i].sa_handler != SIG_IGN)
            sigaction(signals[i].number, &(struct sigaction){.sa_handler = note_signal}, NULL);
    }
}

void interruption_unwatch(void)
{
    /* After one signal the job is ending anyway, and a second must not cut that short. */
    for (size_t i = 0; !latest && i < COUNT_OF(signals); i++)
        sigaction(signals[i].number, &earlier_actions[i], NULL);
}

bool interruption_came(void)
{
    return latest != 0;
}

bool interruption_is_urgent(void)
{
    if (!latest)
        return false;
    if (first_noticed == 0)
        first_noticed = seconds_now();
    return seconds_now() - first_noticed >= signals[latest - 1].seconds_of_grace;
}

bool interruption_report(const char *phase, const char *remedy, struct error *error)
{
    if (!latest || error_is_set(error))
        return !error_is_set(error);
    error_set(error, EXIT_FAILED, "the signal %s stopped the %s; %s", signals[latest - 1].name,
              phase, remedy);
    error->is_interruption = true;
    return false;
}
