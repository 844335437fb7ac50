/* The account that each site charges, while a batch is walked in its order. */
#pragma once

#include "decode/batch.h"

/* A zeroed one is ready for a process. */
struct site_accounts {
    struct u32_array of_site;
    size_t next_change;
};

static inline void site_accounts_begin(struct site_accounts *accounts, const struct code *code)
{
    accounts->next_change = 0;
    while (accounts->of_site.count < code->sites.count)
        ARRAY_PUSH(&accounts->of_site, code->sites.items[accounts->of_site.count].account);
}

/* Takes in the changes up to an access. A batch must be passed to its end. */
static inline void site_accounts_pass(struct site_accounts *accounts, const struct batch *batch,
                                      size_t access)
{
    for (; accounts->next_change < batch->change_count &&
           batch->changes[accounts->next_change].access <= access;
         accounts->next_change++) {
        struct account_change change = batch->changes[accounts->next_change];
        accounts->of_site.items[change.site] = change.account;
    }
}
