/* Turns one module's addresses into scopes and symbol names.
 * Questions and answers travel as bytes, so that any rank can do the work. */
#pragma once

#include "structure/module_structure.h"

struct module_question {
    const char *path; /* as recorded */
    const char *build_id;
    const char *structure_file; /* to be preferred to the binary if it is this module's; or NULL */
    struct u64_array code;      /* sorted */
    struct address_ranges data; /* to be named by their symbols */
};

enum module_status {
    MODULE_NOT_SOUGHT,
    MODULE_DESCRIBED,
    MODULE_WITHOUT_LOOPS, /* its architecture has no decoder */
    MODULE_NOT_FOUND,
    MODULE_OTHER_BUILD,
    MODULE_MISFIT, /* no build id was recorded, but the instructions do not line up */
};

struct module_answer {
    enum module_status status;
    bool lacks_split_dwarf;
    struct u32_array lines; /* by code address: a scope, or NO_INDEX */
    struct text_list names; /* by data range */
};

/* With `wants_code` false, the question is only about the data. */
void question_pack(const struct module_question *question, bool wants_code, struct buffer *buffer);

/* Unpacks one question, opens its structure file or binary, and packs the answer. It does so even
 * if it fails, which only a damaged structure file causes. */
bool question_answer(struct unpacker *unpacker, struct path_rules *rules, struct buffer *answer,
                     struct error *error);

/* Packs the answer about the code that a ready-made structure gives. */
void question_answer_from(const struct module_question *question,
                          const struct module_structure *structure, struct buffer *answer);

/* Adds the answer's scopes below `module`, with paths rewritten by the rules, and appends its
 * lines and names to `answer`. */
void answer_unpack(struct unpacker *unpacker, const struct path_rules *rules,
                   struct scope_tree *tree, uint32_t module, struct module_answer *answer);

/* The structure for a module: by its rewritten path, or else by its base name. Or NULL. */
const struct module_structure *structure_for_module(const struct module_structures *structures,
                                                    const struct path_rules *rules,
                                                    const char *recorded_path);
