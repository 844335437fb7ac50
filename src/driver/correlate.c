/* Answers the driver's questions about modules, with the binaries shared out among the ranks. */
#include "driver/driver.h"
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
                                    uint32_t rank, const struct team *team)
{
    struct buffer questions = {0};
    for (size_t row = rank; row < asked->rows; row += team->size) {
        const struct result_module *module =
            &result->modules.items[table_row(asked, row)[ASKED_MODULE]];
        question_pack(&module->question, module->answer.status == MODULE_NOT_SOUGHT, &questions);
    }
    return questions;
}

/* Replaces questions with their answers. */
static void answer_all(struct buffer *buffer, struct path_rules *rules)
{
    struct buffer answers = {0};
    for (struct unpacker unpacker = {.buffer = buffer}; unpack_has_more(&unpacker);)
        question_answer(&unpacker, rules, &answers);
    free(buffer->items);
    *buffer = answers;
}

static void ask_ranks(struct result *result, struct path_rules *rules, const struct team *team)
{
    struct table asked = list_open_questions(result);
    for (uint32_t rank = 1; rank < team->size; rank++) {
        struct buffer questions = pack_questions(result, &asked, rank, team);
        team_send(team, rank, questions.items, questions.count);
        free(questions.items);
    }
    struct buffer answers = pack_questions(result, &asked, 0, team);
    answer_all(&answers, rules);
    for (uint32_t rank = 0; rank < team->size; rank++) {
        if (rank > 0)
            team_receive(team, rank, &answers);
        struct unpacker unpacker = {.buffer = &answers};
        for (size_t row = rank; row < asked.rows; row += team->size)
            take_answer(result, table_row(&asked, row)[ASKED_MODULE], &unpacker, rules);
    }
    free(answers.items);
    table_free(&asked);
}

static void serve_root(struct path_rules *rules, const struct team *team)
{
    struct buffer buffer = {0};
    team_receive(team, 0, &buffer);
    answer_all(&buffer, rules);
    team_send(team, 0, buffer.items, buffer.count);
    free(buffer.items);
}

void correlate(struct result *result, const struct module_structures *structures,
               struct path_rules *rules, bool opens_binaries, const struct team *team)
{
    if (team_is_root(team))
        answer_from_structures(result, structures, rules);
    if (!opens_binaries)
        return;
    if (team_is_root(team))
        ask_ranks(result, rules, team);
    else
        serve_root(rules, team);
}
