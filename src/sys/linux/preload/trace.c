/* Preloaded when a failure is looked into: writes down where the program crashed, or where it is
 * when SIGUSR2 asks. Frames have the form that sanitizers give theirs. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>
#include <unwind.h>

/* The unwinder is preloaded beside this library: loading it in a handler would need a sound heap. */
#pragma weak _Unwind_Backtrace
#pragma weak _Unwind_GetIPInfo
#pragma weak dladdr

enum { MOST_FRAMES = 64, MOST_BLOCKS = 256, MOST_WATCHED_LINES = 2000, FAR_DOWN = 1 << 15 };

static char log_start[2048], own_file[2048];
static pid_t first_process, pretended_id;

/* A file for each thread, so that their lines do not mix. */
static void say(const char *line)
{
    char path[sizeof log_start + 16];
    int saved = errno, file;

    snprintf(path, sizeof path, "%s.%ld", log_start, (long)syscall(SYS_gettid));
    file = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    if (file >= 0) {
        syscall(SYS_write, file, line, strlen(line));
        close(file);
    }
    errno = saved;
}

static int say_if_within(struct dl_phdr_info *module, size_t size, void *address)
{
    uintptr_t offset = (uintptr_t)address - module->dlpi_addr;
    char line[sizeof own_file + 256];
    Dl_info found;

    (void)size;
    for (int index = 0; index < module->dlpi_phnum; index++) {
        const ElfW(Phdr) *part = &module->dlpi_phdr[index];

        if (part->p_type != PT_LOAD || offset - part->p_vaddr >= part->p_memsz)
            continue;
        snprintf(line, sizeof line, "    #0 %p in %.128s (%s+0x%lx)\n", address, dladdr && dladdr(address, &found) && found.dli_sname ? found.dli_sname : "??",
            *module->dlpi_name ? module->dlpi_name : own_file, (unsigned long)offset);
        say(line);
        return 1;
    }
    return 0;
}

static _Unwind_Reason_Code say_frame(struct _Unwind_Context *frame, void *counter)
{
    int was_interrupted = 0, *count = counter;
    uintptr_t address = _Unwind_GetIPInfo(frame, &was_interrupted);

    /* The frames before the interrupted one are this handler's. A return address lies after its call. */
    if (*count > 0 || was_interrupted) {
        dl_iterate_phdr(say_if_within, (void *)(address - !was_interrupted));
        ++*count;
    }
    return *count < MOST_FRAMES ? _URC_NO_REASON : _URC_END_OF_STACK;
}

static void say_stack(const char *heading)
{
    int count = 0;

    say(heading);
    if (_Unwind_Backtrace)
        _Unwind_Backtrace(say_frame, &count);
}

static const char *name_of_fault(int number, const siginfo_t *about, const ucontext_t *context)
{
    uintptr_t address = (uintptr_t)about->si_addr, stack = 0;
    Dl_info found;

#if defined(__x86_64__)
    stack = (uintptr_t)context->uc_mcontext.gregs[REG_RSP];
#elif defined(__aarch64__)
    stack = context->uc_mcontext.sp;
#endif
    if (number == SIGABRT)
        return "abort";
    if (about->si_code <= 0)
        return "sent";
    if (number == SIGFPE)
        return "division";
    if (number == SIGILL || number == SIGTRAP)
        return "trap";
    /* An address that is not even well formed is reported as 0. */
    if (about->si_code == SI_KERNEL)
        return "wild";
    if (address < 4096)
        return "null";
    /* Where the stack pointer itself points at nothing, the stack has run out. */
    if (address + 4096 - stack < 8192 || (stack && syscall(SYS_msync, stack & ~(uintptr_t)(getpagesize() - 1), 1, 1) < 0))
        return "stack";
    /* Outside the program's files, protected memory is only a fence around something else. */
    return number == SIGSEGV && about->si_code == SEGV_ACCERR && dladdr && dladdr(about->si_addr, &found) ? "protected" : "wild";
}

static void on_fault(int number, siginfo_t *about, void *context)
{
    char heading[64];

    snprintf(heading, sizeof heading, "TRACE fault %s\n", name_of_fault(number, about, context));
    say_stack(heading);
    /* The handler was reset on entry, so this ends the program as the fault would have. */
    raise(number);
}

static __thread __attribute__((tls_model("initial-exec"))) struct {
    int lines_left, count, has_sunk;
    uintptr_t outermost;
    void *blocks[MOST_BLOCKS];
    char is_repeated[MOST_BLOCKS];
} watch;

/* A build with -fsanitize-coverage=trace-pc calls this from every block of code. A loop that does
 * not end lies in the outermost function that still runs, and is made of its blocks that repeat. */
void __sanitizer_cov_trace_pc(void)
{
    uintptr_t depth = (uintptr_t)__builtin_frame_address(0);
    void *block = __builtin_return_address(0);
    int index = 0;

    if (watch.lines_left <= 0)
        return;
    /* A recursion that never returns has left its loops behind. One that returns shows them again. */
    if (depth + FAR_DOWN < watch.outermost && !watch.has_sunk) {
        watch.has_sunk = 1;
        watch.count = 0;
        say("TRACE loop\n");
    }
    if (depth < watch.outermost)
        return;
    if (depth > watch.outermost) {
        watch.outermost = depth;
        watch.count = 0;
        watch.lines_left--;
        say("TRACE loop\n");
    }
    while (index < watch.count && watch.blocks[index] != block)
        index++;
    if (index == watch.count && index < MOST_BLOCKS) {
        watch.blocks[index] = block;
        watch.is_repeated[watch.count++] = 0;
    } else if (index < watch.count && !watch.is_repeated[index]) {
        watch.is_repeated[index] = 1;
        watch.lines_left--;
        dl_iterate_phdr(say_if_within, (char *)block - 1);
    }
}

static void on_question(int number)
{
    (void)number;
    say_stack("TRACE here\n");
    watch.lines_left = MOST_WATCHED_LINES;
}

/* Under a debugger, a program that seeds its chance from its id needs the one that it failed with. */
pid_t getpid(void)
{
    pid_t real = (pid_t)syscall(SYS_getpid);

    return pretended_id && real == first_process ? pretended_id : real;
}

__attribute__((constructor)) static void start_tracing(void)
{
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT};
    static char spare_stack[1 << 17];
    struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESETHAND};
    const char *path = getenv("GRADER_TRACE"), *id = getenv("GRADER_PROCESS_ID");

    if (id) {
        first_process = getpid();
        for (; *id; id++)
            pretended_id = pretended_id * 10 + *id - '0';
        unsetenv("GRADER_PROCESS_ID");
    }
    if (!path || readlink("/proc/self/exe", own_file, sizeof own_file - 1) < 0)
        return;
    snprintf(log_start, sizeof log_start, "%s", path);
    sigaltstack(&(stack_t){.ss_sp = spare_stack, .ss_size = sizeof spare_stack}, NULL);
    for (size_t index = 0; index < sizeof faults / sizeof *faults; index++)
        sigaction(faults[index], &action, NULL);
    sigaction(SIGUSR2, &(struct sigaction){.sa_handler = on_question, .sa_flags = SA_RESTART}, NULL);
}
