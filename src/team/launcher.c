#include "team/launcher.h"

#include "base/text.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { MOST_JOB_VARIABLES = 6 };

struct convention {
    const char *rank;
    const char *size;
    const char *job[MOST_JOB_VARIABLES]; /* together they tell launches apart */
};

/* A requeued job keeps its id. */
#define SLURM_STEP "SLURM_JOB_ID", "SLURM_RESTART_COUNT", "SLURM_STEP_ID"

/* Innermost launcher first: mpirun inside a Slurm job leaves Slurm's variables in place. */
static const struct convention conventions[] = {
    /* Open MPI 4's namespace has only 16 bits that vary, but its key for transports is random. */
    {"OMPI_COMM_WORLD_RANK",
     "OMPI_COMM_WORLD_SIZE",
     {"PMIX_NAMESPACE", "OMPI_MCA_orte_precondition_transports"}},
    {"PMI_RANK", "PMI_SIZE", {"I_MPI_HYDRA_UUID", "PMI_JOBID", "PALS_APID", SLURM_STEP}},
    /* Hydra with -pmi-port, which tells the size only to MPI. */
    {"PMI_ID", "", {"I_MPI_HYDRA_UUID", SLURM_STEP}},
    {"PMIX_RANK", "SLURM_STEP_NUM_TASKS", {"PMIX_NAMESPACE", "PALS_APID", "SLURM_RESTART_COUNT"}},
    {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS", {SLURM_STEP}},
};

static const char *variable(const char *name)
{
    const char *value = getenv(name);
    return value ? value : "";
}

/* 0 if it is not set. */
static uint64_t number_variable(const char *name)
{
    uint64_t value;
    return text_to_u64(variable(name), &value) ? value : 0;
}

/* The entries of a file in /proc/PID. None if the process is gone. */
static struct text_list process_entries(pid_t process, const char *name, char separator)
{
    struct text_list entries = {0};
    char *path = text_format("/proc/%d/%s", process, name);
    FILE *file = fopen(path, "re");
    char *entry = NULL;
    size_t capacity = 0;
    while (file && getdelim(&entry, &capacity, separator, file) > 0)
        text_list_add(&entries, entry);
    if (file)
        fclose(file);
    free(entry);
    free(path);
    return entries;
}

static uint64_t process_status(pid_t process, const char *label, int base)
{
    struct text_list lines = process_entries(process, "status", '\n');
    uint64_t value = 0;
    for (size_t i = 0; i < lines.count; i++)
        if (text_starts_with(lines.items[i], label))
            value = strtoull(lines.items[i] + strlen(label), NULL, base);
    text_list_free(&lines);
    return value;
}

/* After `srun --pty bash`, the step's variables describe the shell, and no other task runs what is
 * typed there. A further srun inherits SLURM_PTY_PORT, but its tasks lead no session. Unlike a
 * script, a shell at a terminal makes process groups and ignores the signal of Ctrl-Z. */
static bool is_typed_in_slurm_shell(void)
{
    pid_t task = (pid_t)number_variable("SLURM_TASK_PID");
    bool is_under_mpirun = getenv("OMPI_COMM_WORLD_RANK") || getenv("MPI_LOCALNRANKS");
    return getenv("SLURM_PTY_PORT") && !is_under_mpirun && getsid(task) == task &&
           (getpgrp() != task || process_status(task, "SigIgn:", 16) >> (SIGTSTP - 1) & 1);
}

/* Cray's PALS has the size only in a file, which starts like this in all its versions. */
static uint64_t size_from_pals(void)
{
    struct section {
        size_t entry_size;
        size_t offset;
        int entries;
    };
    struct {
        int version;
        size_t file_size;
        struct section network_profiles, commands, ranks;
    } header;
    FILE *file = fopen(variable("PALS_APINFO"), "rbe");
    if (!file)
        return 0;
    bool is_read = fread(&header, sizeof header, 1, file) == 1;
    fclose(file);
    return is_read && header.ranks.entries > 0 ? (uint64_t)header.ranks.entries : 0;
}

/* MPICH's Hydra names a launch in no variable, and would end the job if a program that asked it
 * over PMI did not go on to use MPI. But its proxy on each node is given mpiexec's address. */
static void append_hydra_address(char **job)
{
    bool is_found = false;
    for (pid_t process = getppid(); process > 0 && !is_found;
         process = (pid_t)process_status(process, "PPid:", 10)) {
        struct text_list words = process_entries(process, "cmdline", '\0');
        size_t address = text_list_find(&words, "--control-port") + 1;
        is_found = address < words.count && text_ends_with(words.items[0], "hydra_pmi_proxy");
        if (is_found)
            text_append(job, "%s", words.items[address]);
        text_list_free(&words);
    }
}

static void name_job(struct launch *launch, const struct convention *names)
{
    char *job = text_copy("");
    if (getenv("MPI_LOCALNRANKS"))
        append_hydra_address(&job);
    for (size_t i = 0; i < MOST_JOB_VARIABLES && names->job[i]; i++)
        if (*variable(names->job[i]))
            text_append(&job, "%s%s", *job ? "." : "", variable(names->job[i]));
    snprintf(launch->job, sizeof launch->job, "%s", job);
    free(job);
}

struct launch launch_from_environment(void)
{
    const struct launch alone = {.size = 1};
    if (is_typed_in_slurm_shell())
        return alone;
    for (size_t i = 0; i < COUNT_OF(conventions); i++) {
        const struct convention *names = &conventions[i];
        struct launch launch = {.launched = true,
                                .offers_pmi = !text_equal(names->rank, "SLURM_PROCID"),
                                .size = number_variable(names->size)};
        if (!text_to_u64(variable(names->rank), &launch.rank))
            continue;
        /* A batch script has SLURM_PROCID too, but it is not a task of a step. */
        if (launch.size == 0 && !launch.offers_pmi)
            continue;
        if (launch.size == 0)
            launch.size = size_from_pals();
        launch.has_others =
            launch.size > 1 || launch.rank > 0 || number_variable("MPI_LOCALNRANKS") > 1;
        name_job(&launch, names);
        return launch;
    }
    return alone;
}
