#include "cli/same_request.h"

#include "base/text.h"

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

static bool compare(char *const *arguments, uint64_t config_digest, struct unpacker *roots,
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

bool ranks_have_same_request(char *const *argv, uint64_t config_digest, const struct team *team,
                             struct error *error)
{
    struct buffer request = {0};
    pack_text(&request, HPCMEM_VERSION);
    pack_u64(&request, config_digest);
    for (char *const *argument = argv + 1; *argument; argument++)
        pack_text(&request, *argument);
    team_broadcast(team, &request);
    compare(argv + 1, config_digest, &(struct unpacker){.buffer = &request}, team->rank, error);
    free(request.items);
    return team_agree(team, error);
}
