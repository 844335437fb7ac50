#include "features/imbalance/load.h"

#include "base/number.h"

/* Worth a finding: the thread is this far above the mean, and both its excess and the other
 * threads' work are this share of the whole. The last rules out start-up code. */
static const double LEAST_RATIO = 1.2;
static const double LEAST_SHARE = 0.01;

void load_add(struct load *load, uint64_t member, uint64_t work)
{
    if (work == 0)
        return;
    if (load->members == 0 || member != load->latest_member) {
        load->members++;
        load->latest_member = member;
        load->latest = 0;
    }
    load->total += work;
    load->latest += work;
    if (load->latest > load->busiest) {
        load->busiest = load->latest;
        load->busiest_member = member;
    }
}

double load_excess(const struct load *load, double whole)
{
    double least = LEAST_SHARE * whole;
    double busiest = (double)load->busiest;
    double mean = (double)load->total / (double)max_u64(load->members, 1);
    bool matters = busiest >= LEAST_RATIO * mean && busiest - mean > least &&
                   (double)load->total - busiest >= least;
    return matters ? busiest - mean : 0;
}
