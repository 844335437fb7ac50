#include "cli/help.h"
#include "cli/options.h"
#include "cli/same_request.h"
#include "team/launcher.h"
#include "team/mpi_team.h"

#include <errno.h>
#include <signal.h>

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
