/* Finds binaries and sources that have moved since they were built or traced: -R and -I. */
#pragma once

#include "system/path.h"

struct replacement {
    char *old_prefix;
    char *new_prefix;
};

struct search_folder {
    char *path;
    bool recursive;
    char *copy_folder; /* the result's subfolder for sources found here; NULL for "src" */
    bool listed;
    struct text_list files; /* of a recursive folder, by base name */
};

/* Zeroed rules change nothing. */
struct path_rules {
    ARRAY(struct replacement) replacements;
    ARRAY(struct search_folder) folders;
};

void path_rules_replace(struct path_rules *rules, const char *old_prefix, const char *new_prefix);

/* A last component of "+" or "*" asks for a recursive search. `copy_folder` may be NULL. */
bool path_rules_search(struct path_rules *rules, const char *folder, const char *copy_folder,
                       struct error *error);

/* Applies the longest replacement that matches whole components, once. The caller frees. */
char *path_rules_rewrite(const struct path_rules *rules, const char *path);

/* The existing files that a rewritten path may mean, best first: itself, then namesakes in the
 * search folders by the number of trailing components they share. */
struct text_list path_rules_candidates(struct path_rules *rules, const char *path);

/* The result's subfolder for a source file at this absolute path. */
const char *path_rules_copy_folder(const struct path_rules *rules, const char *path);

void path_rules_free(struct path_rules *rules);
