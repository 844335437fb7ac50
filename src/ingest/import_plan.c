#include "ingest/import_plan.h"

#include "team/share.h"

#include <regex.h>
#include <string.h>

/* "%d" is short for a group of digits. */
static bool compile_rank_pattern(const char *pattern, regex_t *compiled, struct error *error)
{
    const char *shorthand = strstr(pattern, "%d");
    char *expanded = shorthand ? text_format("%.*s([0-9]+)%s", (int)(shorthand - pattern), pattern,
                                             shorthand + 2)
                               : text_copy(pattern);
    bool compiles = regcomp(compiled, expanded, REG_EXTENDED) == 0;
    free(expanded);
    if (compiles && compiled->re_nsub == 1)
        return true;
    if (compiles)
        regfree(compiled);
    return FAIL_USAGE(error,
                      "--rank-from %s: give a regular expression with %%d or one group where the "
                      "rank is, such as rank%%d/",
                      pattern);
}

static bool find_rank(const regex_t *pattern, const char *path, uint64_t *rank, struct error *error)
{
    regmatch_t matches[2];
    bool found = regexec(pattern, path, 2, matches, 0) == 0 && matches[1].rm_so >= 0;
    if (found) {
        char *digits = text_copy_prefix(path + matches[1].rm_so,
                                        (size_t)(matches[1].rm_eo - matches[1].rm_so));
        found = text_to_u64(digits, rank);
        free(digits);
    }
    return found || FAIL(error, "%s: --rank-from finds no rank in this path; correct it", path);
}

/* --rank-from: finds each file's MPI rank in its path, unless the file belongs to no rank. */
static bool rank_pattern_apply(const char *pattern, const struct trace_files *files,
                               uint64_t *ranks, struct error *error)
{
    regex_t compiled;
    if (!compile_rank_pattern(pattern, &compiled, error))
        return false;
    for (size_t i = 0; i < files->count && !error_is_set(error); i++) {
        const struct trace_file *file = &files->items[i];
        char *path =
            text_format("%s%s", file->path, file->importer && file->importer->find_sets ? "/" : "");
        if (!(file->importer && file->importer->has_no_rank) && file->probe.pieces > 0 &&
            file->probe.importer != PROBED_DAMAGED)
            find_rank(&compiled, path, &ranks[i], error);
        free(path);
    }
    regfree(&compiled);
    return !error_is_set(error);
}

bool import_inputs_create(struct import_inputs *inputs, const struct trace_files *files,
                          const struct ingest *ingest, struct error *error)
{
    *inputs = (struct import_inputs){
        .files = files,
        .keeps_files_whole = ingest->keeps_files_whole,
        .first_pieces = allocate(files->count + 1, sizeof(uint64_t)),
        .ranks = allocate(files->count, sizeof(uint64_t)),
        .damage = allocate(files->count, sizeof(char *)),
    };
    for (size_t i = 0; i < files->count; i++) {
        inputs->first_pieces[i + 1] = inputs->first_pieces[i] + files->items[i].probe.pieces;
        inputs->ranks[i] = NO_VALUE;
    }
    return !ingest->settings.rank_pattern ||
           rank_pattern_apply(ingest->settings.rank_pattern, files, inputs->ranks, error);
}

void import_inputs_free(struct import_inputs *inputs)
{
    for (size_t i = 0; i < inputs->files->count; i++)
        free(inputs->damage[i]);
    free(inputs->damage);
    free(inputs->ranks);
    free(inputs->first_pieces);
}

static uint64_t hash_file(uint64_t seed, const char *path)
{
    struct stat status = {0};
    stat(path, &status);
    const int64_t facts[] = {status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec};
    return bytes_hash(text_hash(seed, path), facts, sizeof facts);
}

static uint64_t hash_input(uint64_t seed, const struct trace_file *file)
{
    /* A pipe never gives the same twice. */
    char *name = file->probe.importer == PROBED_PIPE ? trace_set_name() : path_absolute(file->path);
    uint64_t hash = hash_file(bytes_hash(seed, &file->probe, sizeof file->probe), name);
    struct text_list members = {0};
    if (file->importer && file->importer->list_set)
        file->importer->list_set(file->path, &members, &(struct error){0});
    for (size_t i = 0; i < members.count; i++)
        hash = hash_file(hash, members.items[i]);
    text_list_free(&members);
    free(name);
    return hash;
}

uint64_t import_fingerprint(const struct import_inputs *inputs, const struct ingest *ingest)
{
    const struct team *team = ingest->team;
    uint64_t sum = 0;
    for (size_t i = team->rank; i < inputs->files->count; i += team->size)
        sum += hash_input(hash_pair(i, inputs->ranks[i]), &inputs->files->items[i]);
    uint64_t hash = hash_pair(team_sum(team, sum), ingest->options_digest);

    const struct path_rules *rules = ingest->rules;
    for (size_t i = 0; i < rules->replacements.count; i++)
        hash = text_hash(text_hash(hash, rules->replacements.items[i].old_prefix),
                         rules->replacements.items[i].new_prefix);
    for (size_t i = 0; i < rules->folders.count; i++)
        hash = text_hash(hash + rules->folders.items[i].recursive, rules->folders.items[i].path);
    return text_hash(hash, HPCMEM_VERSION);
}

static void add_assignment(struct import_plan *plan, struct assignment assignment,
                           const struct import_inputs *inputs)
{
    const struct trace_probe *probe = &inputs->files->items[assignment.file].probe;
    uint64_t pieces = assignment.end_piece - assignment.first_piece;
    if (pieces == 0)
        return;
    assignment.work = inputs->damage[assignment.file]
                          ? 0
                          : (uint64_t)((wide_uint)probe->work * pieces / probe->pieces);
    plan->work += assignment.work;
    ARRAY_PUSH(&plan->assignments, assignment);
}

/* As if for a single rank. */
static struct import_plan list_remaining(const struct import_inputs *inputs,
                                         const struct finished_parts *finished)
{
    struct import_plan plan = {0};
    size_t next = 0;
    uint64_t at = 0;
    for (size_t file = 0; file < inputs->files->count; file++) {
        uint64_t first = inputs->first_pieces[file];
        uint64_t end = inputs->first_pieces[file + 1];
        while (at < end) {
            uint64_t next_finished =
                next < finished->count ? finished->items[next].first_piece : NO_VALUE;
            uint64_t stop = min_u64(max_u64(next_finished, at), end);
            add_assignment(&plan, (struct assignment){file, at - first, stop - first, 0}, inputs);
            at = stop < end ? finished->items[next++].end_piece : end;
        }
    }
    return plan;
}

struct import_plan import_plan_make(const struct import_inputs *inputs,
                                    const struct import_parts *parts)
{
    const struct team *team = parts->team;
    struct import_plan all = list_remaining(inputs, &parts->all);
    struct import_plan plan = {.total_work = all.work};
    struct share share = {.total_work = all.work, .ranks = team->size};
    for (size_t i = 0; i < all.assignments.count; i++, share.work_before += share.work) {
        struct assignment mine = all.assignments.items[i];
        share.work = mine.work;
        share.pieces = mine.end_piece - mine.first_piece;
        /* Only rank 0 has standard input, and one remark stands for all of a damaged file. */
        if (inputs->files->items[mine.file].probe.importer == PROBED_PIPE) {
            mine.end_piece = team_is_root(team);
        } else if (inputs->damage[mine.file] || inputs->keeps_files_whole) {
            mine.end_piece = share_owner(&share, 0) == team->rank ? mine.end_piece : 0;
        } else {
            mine.end_piece = mine.first_piece + share_first_piece(&share, team->rank + 1);
            mine.first_piece += share_first_piece(&share, team->rank);
        }
        add_assignment(&plan, mine, inputs);
    }
    free(all.assignments.items);
    return plan;
}
