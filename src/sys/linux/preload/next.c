/* Finds the functions that this library stands in front of, in any glibc from 2.17. */
#include "run.h"

#include <dlfcn.h>
#include <errno.h>

/* Before glibc 2.34 these lie in libdl, which a plain C program does not load. To name libdl as
 * needed would slow every start, on newer hosts too. */
#pragma weak dlsym
#pragma weak dlvsym

/* The C library of that time has these, to load what it needs itself. */
__attribute__((weak)) void *__libc_dlopen_mode(const char *file, int mode);
__attribute__((weak)) void *__libc_dlsym(void *library, const char *name);

static void *find_in_old_library(const char *name)
{
    static const char *const files[] = {"libc.so.6", "libpthread.so.0", "librt.so.1"};

    for (size_t index = 0; __libc_dlopen_mode && index < sizeof files / sizeof *files; index++) {
        void *library = __libc_dlopen_mode(files[index], RTLD_LAZY);
        void *function = library ? __libc_dlsym(library, name) : NULL;

        if (function)
            return function;
    }
    return NULL;
}

void *find_next(const char *name, const char *version)
{
    int saved = errno;
    void *function = version && dlvsym ? dlvsym(RTLD_NEXT, name, version) : NULL;

    if (!function && dlsym)
        function = dlsym(RTLD_NEXT, name);
    /* Also for one in a library that only a plug-in has loaded, which is not among the next. */
    if (!function)
        function = find_in_old_library(name);
    errno = saved;
    return function;
}
