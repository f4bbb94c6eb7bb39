/* What the processes of one run share. chance.rs writes it, and they map it. */
#pragma once
#define _GNU_SOURCE
#include <stddef.h>
#include <stdint.h>

struct run {
    uint64_t seed;
    /* Whether process ids follow the seed, and so can tell one process's chance from another's. */
    uint64_t has_own_ids;
    uint64_t streams_taken;
    uint64_t has_fixed_clock;
    /* Nanoseconds since 1970. */
    int64_t now;
    /* Set until the shell of a case's command has started. */
    uint64_t awaits_shell;
    /* The signal of the first crash among that shell's children. */
    uint64_t crash;
    /* On the steady clock, when the last timer that is due soon goes off. */
    int64_t timer_due;
    /* Set by the first process that has this library. */
    uint64_t was_loaded;
};

/* NULL if there is none, and then every call is left as it is. */
__attribute__((visibility("hidden"))) struct run *this_run(void);

/* The function of this name that the library stands in front of. `version` may be NULL. */
__attribute__((visibility("hidden"))) void *find_next(const char *name, const char *version);

/* Declares `next` as that. */
#define FIND_NEXT_AT(name, version) \
    static __typeof__(name) *found; \
    __typeof__(name) *next = found ? found : (found = (__typeof__(name) *)find_next(#name, version))
#define FIND_NEXT(name) FIND_NEXT_AT(name, NULL)
