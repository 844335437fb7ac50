#include "base/launcher.h"

#include "base/text.h"

#include <stdio.h>

struct convention {
    const char *rank;
    const char *size;
    const char *job;
    const char *step;
};

/* Innermost launcher first: mpirun inside a Slurm job leaves Slurm's variables in place. */
static const struct convention conventions[] = {
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "PMIX_NAMESPACE", "OMPI_MCA_ess_base_jobid"},
    {"PMI_RANK", "PMI_SIZE", "PMI_JOBID", "SLURM_STEP_ID"},
    {"PMIX_RANK", "SLURM_STEP_NUM_TASKS", "PMIX_NAMESPACE", "SLURM_STEP_ID"},
    {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS", "SLURM_JOB_ID", "SLURM_STEP_ID"},
};

static const char *variable(const char *name)
{
    const char *value = getenv(name);
    return value ? value : "";
}

struct launch launch_from_environment(void)
{
    for (size_t i = 0; i < COUNT_OF(conventions); i++) {
        const struct convention *names = &conventions[i];
        struct launch launch = {.launched = true,
                                .offers_pmi = !text_equal(names->rank, "SLURM_PROCID")};
        if (!text_to_u64(variable(names->rank), &launch.rank))
            continue;
        /* A batch script has SLURM_PROCID too, but it is not a task of a step. */
        if (!text_to_u64(variable(names->size), &launch.size) && !launch.offers_pmi)
            continue;
        snprintf(launch.job, sizeof launch.job, "%s.%s", variable(names->job),
                 variable(names->step));
        return launch;
    }
    return (struct launch){.size = 1};
}
