/* The kinds of code: the application's own, and that of the libraries around it. */
#pragma once

#include "base/error.h"
#include "base/text.h"

enum category {
    CATEGORY_APPLICATION,
    CATEGORY_MPI,
    CATEGORY_OPENMP,
    CATEGORY_LOADER,
    CATEGORY_SYSTEM,
    CATEGORY_COUNT
};

extern const char *const category_names[CATEGORY_COUNT];

struct category_rule {
    enum category category;
    char *pattern; /* for a module's name or path, or a function's name */
};

/* The first match counts. */
struct category_rules {
    ARRAY_FIELDS(struct category_rule);
};

/* Reads CATEGORY=PATTERN. */
bool category_rules_add(struct category_rules *rules, const char *text, struct error *error);
void category_rules_free(struct category_rules *rules);

/* The user's rules come before those that are built in. */
struct classifier {
    const struct category_rules *given;
    struct category_rules for_modules;
    struct category_rules for_functions;
};

struct classifier classifier_create(const struct category_rules *given);
void classifier_free(struct classifier *classifier);

enum category classify_module(const struct classifier *classifier, const char *path);

/* `of_module` is the category of the function's module. */
enum category classify_function(const struct classifier *classifier, const char *name,
                                enum category of_module);
