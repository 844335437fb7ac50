/* Answers the driver's questions about modules, with the binaries shared out among the ranks. */
#include "driver/driver.h"
#include "structure/ready_made.h"
#include "trace/catalog.h"

enum { ASKED_MODULE, ASKED_SIZE };

static void take_answer(struct result *result, size_t number, struct unpacker *unpacker,
                        const struct path_rules *rules)
{
    struct result_module *module = &result->modules.items[number];
    answer_unpack(unpacker, rules, &result->tree, module->scope, &module->answer);
}

static void answer_from_structures(struct result *result,
                                   const struct module_structures *structures,
                                   const struct path_rules *rules)
{
    bool *is_used = allocate(structures->count, sizeof *is_used);
    for (size_t i = FIRST_REAL_MODULE; i < result->modules.count; i++) {
        const struct module_question *question = &result->modules.items[i].question;
        const struct module_structure *structure =
            structure_for_module(structures, rules, question->path);
        if (!structure)
            continue;
        is_used[structure - structures->items] = true;
        struct buffer answer = {0};
        question_answer_from(question, structure, &answer);
        take_answer(result, i, &(struct unpacker){.buffer = &answer}, rules);
        free(answer.items);
    }
    for (size_t i = 0; i < structures->count; i++)
        if (!is_used[i])
            diagnose("warning: the structure of %s is unused: no traced module has that name",
                     structures->items[i].tree.scopes.items[0].name);
    free(is_used);
}

static struct text_list list_ready_made(const struct result *result)
{
    const struct table *processes = &result->processes;
    size_t input = table_find_column(processes, "input");
    size_t tool = table_find_column(processes, "tool");
    struct text_list files = {0};
    struct pair_map seen = {0};
    FOR_ROWS (const uint64_t, process, processes)
        if (max_u64(input, tool) < processes->width &&
            text_equal(profile_text(result->profile, process[tool]), HPCRUN_TOOL) &&
            (*pair_map_slot(&seen, process[input], 0))++ == 0)
            ready_made_list(profile_text(result->profile, process[input]), &files);
    pair_map_free(&seen);
    return files;
}

/* The modules whose binaries must be opened, largest question first. */
static struct table list_open_questions(const struct result *result)
{
    struct table asked = table_create("", "", "module size");
    for (size_t i = FIRST_REAL_MODULE; i < result->modules.count; i++) {
        const struct result_module *module = &result->modules.items[i];
        uint64_t size = module->question.data.count;
        if (module->answer.status == MODULE_NOT_SOUGHT)
            size += module->question.code.count;
        if (size > 0 && i != result->place_module)
            table_add(&asked, (uint64_t[]){i, size});
    }
    table_sort(&asked, order_by_largest(ASKED_SIZE, 1));
    return asked;
}

static struct buffer pack_questions(const struct result *result, const struct table *asked,
                                    const struct text_list *ready_made, uint32_t rank,
                                    const struct team *team)
{
    struct buffer questions = {0};
    for (size_t row = rank; row < asked->rows; row += team->size) {
        const struct result_module *module =
            &result->modules.items[table_row(asked, row)[ASKED_MODULE]];
        struct module_question question = module->question;
        question.structure_file = ready_made_find(ready_made, question.path);
        question_pack(&question, module->answer.status == MODULE_NOT_SOUGHT, &questions);
    }
    return questions;
}

/* Replaces questions with their answers. */
static bool answer_all(struct buffer *buffer, struct path_rules *rules, struct error *error)
{
    struct buffer answers = {0};
    for (struct unpacker unpacker = {.buffer = buffer}; unpack_has_more(&unpacker);)
        question_answer(&unpacker, rules, &answers, error);
    free(buffer->items);
    *buffer = answers;
    return !error_is_set(error);
}

static bool ask_ranks(struct result *result, struct path_rules *rules, const struct team *team,
                      struct error *error)
{
    struct text_list ready_made = list_ready_made(result);
    struct table asked = list_open_questions(result);
    for (uint32_t rank = 1; rank < team->size; rank++) {
        struct buffer questions = pack_questions(result, &asked, &ready_made, rank, team);
        team_send(team, rank, questions.items, questions.count);
        free(questions.items);
    }
    struct buffer *answers = allocate(team->size, sizeof *answers);
    struct unpacker *unpackers = allocate(team->size, sizeof *unpackers);
    answers[0] = pack_questions(result, &asked, &ready_made, 0, team);
    answer_all(answers, rules, error);
    for (uint32_t rank = 0; rank < team->size; rank++) {
        if (rank > 0)
            team_receive(team, rank, &answers[rank]);
        unpackers[rank].buffer = &answers[rank];
    }
    /* In this order, scopes get the same numbers on any number of ranks. */
    for (size_t row = 0, rank = 0; row < asked.rows; row++) {
        take_answer(result, table_row(&asked, row)[ASKED_MODULE], &unpackers[rank], rules);
        rank = rank + 1 < team->size ? rank + 1 : 0;
    }
    for (uint32_t rank = 0; rank < team->size; rank++)
        free(answers[rank].items);
    free(unpackers);
    free(answers);
    table_free(&asked);
    text_list_free(&ready_made);
    return team_agree(team, error);
}

static bool serve_root(struct path_rules *rules, const struct team *team, struct error *error)
{
    struct buffer buffer = {0};
    team_receive(team, 0, &buffer);
    answer_all(&buffer, rules, error);
    team_send(team, 0, buffer.items, buffer.count);
    free(buffer.items);
    return team_agree(team, error);
}

bool correlate(struct result *result, const struct module_structures *structures,
               struct path_rules *rules, bool opens_binaries, const struct team *team,
               struct error *error)
{
    if (team_is_root(team))
        answer_from_structures(result, structures, rules);
    if (!opens_binaries)
        return true;
    return team_is_root(team) ? ask_ranks(result, rules, team, error)
                              : serve_root(rules, team, error);
}
