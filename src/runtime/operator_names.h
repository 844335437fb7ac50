/* The mangled names of C++'s `new` and `delete`, for single objects and for arrays. */
#pragma once

// clang-format off
#define FOR_EACH_NEW(apply) \
    apply(_Znwm) apply(_Znam) \
    apply(_ZnwmRKSt9nothrow_t) apply(_ZnamRKSt9nothrow_t) \
    apply(_ZnwmSt11align_val_t) apply(_ZnamSt11align_val_t) \
    apply(_ZnwmSt11align_val_tRKSt9nothrow_t) apply(_ZnamSt11align_val_tRKSt9nothrow_t)

#define FOR_EACH_DELETE(apply) \
    apply(_ZdlPv) apply(_ZdaPv) \
    apply(_ZdlPvm) apply(_ZdaPvm) \
    apply(_ZdlPvSt11align_val_t) apply(_ZdaPvSt11align_val_t) \
    apply(_ZdlPvmSt11align_val_t) apply(_ZdaPvmSt11align_val_t)
// clang-format on
