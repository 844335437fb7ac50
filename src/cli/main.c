#include "cli/help.h"
#include "cli/options.h"
#include "team/launcher.h"
#include "team/team.h"

#include <errno.h>
#include <signal.h>

static bool compare_arguments(char *const *mine, struct unpacker *roots, uint32_t rank,
                              struct error *error)
{
    for (; *mine || unpack_has_more(roots); mine++) {
        const char *theirs = unpack_has_more(roots) ? unpack_text(roots) : NULL;
        if (!*mine || !theirs || !text_equal(*mine, theirs))
            return FAIL_USAGE(
                error,
                "the ranks were given different arguments: rank %u has %.200s where rank 0 has "
                "%.200s; start all with the same command line",
                rank, *mine ? *mine : "no more", theirs ? theirs : "no more");
    }
    return true;
}

static bool compare_requests(char *const *arguments, uint64_t config_digest, struct unpacker *roots,
                             uint32_t rank, struct error *error)
{
    /* Another version may have packed the rest differently. */
    const char *version = unpack_text(roots);
    if (!text_equal(version, HPCMEM_VERSION))
        return FAIL_USAGE(
            error,
            "the ranks run different versions: rank %u has hpcmem %s and rank 0 has %s; "
            "start the same program on every node",
            rank, HPCMEM_VERSION, version);
    uint64_t roots_digest = unpack_u64(roots);
    if (!compare_arguments(arguments, roots, rank, error))
        return false;
    return config_digest == roots_digest ||
           FAIL_USAGE(
               error,
               "the ranks read different config files: that of rank %u is not that of rank 0; "
               "name one that all nodes share",
               rank);
}

/* Ranks that were asked for different things would wait for each other, or mix their counts.
 * Collective, and the first exchange of a job. Whether all ranks have rank 0's version, arguments
 * and config files, and no earlier error. `argv` is main's. */
static bool ranks_have_same_request(char *const *argv, uint64_t config_digest,
                                    const struct team *team, struct error *error)
{
    struct buffer request = {0};
    pack_text(&request, HPCMEM_VERSION);
    pack_u64(&request, config_digest);
    for (char *const *argument = argv + 1; *argument; argument++)
        pack_text(&request, *argument);
    team_broadcast(team, &request);
    compare_requests(argv + 1, config_digest, &(struct unpacker){.buffer = &request}, team->rank,
                     error);
    free(request.items);
    return team_agree(team, error);
}

static void print_information(const struct command *command, const struct request *request)
{
    if (launch_from_environment().rank != 0)
        return;
    if (request->wants_help)
        help_print(command, request);
    else
        puts("hpcmem " HPCMEM_VERSION);
}

int main(int argc, char **argv)
{
    /* A file size limit should fail a write, as a full disk does, and not kill the process. */
    signal(SIGXFSZ, SIG_IGN);
    memory_configure();

    struct error error = {0};
    struct request request;
    request_begin(&request, core_options);
    struct command_line line;
    struct team team = TEAM_OF_ONE;
    if (command_line_parse(argc, argv, &line, &request, &error) &&
        (request.wants_help || request.wants_version)) {
        print_information(line.command, &request);
    } else {
        if (!(line.command->bit & (FOR_RECORD | FOR_CC)))
            team = mpi_team_join();
        if (ranks_have_same_request(argv, line.config_digest, &team, &error))
            line.command->run(&request, &team, &error);
    }
    if (fflush(stdout) != 0 || ferror(stdout))
        output_failure("standard output", errno, &error);
    if (error_is_set(&error) && team_is_root(&team))
        diagnose("error: %s", error.message);
    request_free(&request);
    mpi_team_leave();
    return (int)error.status;
}
