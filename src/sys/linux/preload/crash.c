/* A shell turns a crash into an exit code, and in a pipeline loses even that. This tells the grader. */
#include "run.h"

#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>

/* A fork keeps it, as a subshell should, and an exec does not: a program's own children are its own affair. */
static int is_shell;

__attribute__((constructor)) static void find_shell(void)
{
    is_shell = this_run() && __atomic_exchange_n(&this_run()->awaits_shell, 0, __ATOMIC_RELAXED);
}

static pid_t noting(pid_t child, const int *status)
{
    int number = is_shell && child > 0 && status && WIFSIGNALED(*status) ? WTERMSIG(*status) : 0;
    int is_fault = number == SIGSEGV || number == SIGABRT || number == SIGFPE || number == SIGBUS || number == SIGILL || number == SIGTRAP || number == SIGSYS;

    if (is_fault && !this_run()->crash)
        this_run()->crash = (uint64_t)number;
    return child;
}

/* dash and BusyBox wait with one of these, and bash with the other. */
pid_t wait3(int *status, int options, struct rusage *usage)
{
    FIND_NEXT(wait3);
    return noting(next(status, options, usage), status);
}

pid_t waitpid(pid_t child, int *status, int options)
{
    FIND_NEXT(waitpid);
    return noting(next(child, status, options), status);
}
