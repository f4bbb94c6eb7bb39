/* Preloaded into programs: random bytes and the heap's address follow the run's seed. */
#include "run.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

__attribute__((visibility("hidden"))) long call_kernel(long number, long a, long b, long c, long d, long e, long f);
__attribute__((weak)) const char *gnu_get_libc_version(void);

struct run *this_run(void)
{
    static struct run *run;
    static int has_looked;
    const char *path = has_looked ? NULL : getenv("GRADER_CHANCE");

    if (path) {
        int saved = errno;
        long file = call_kernel(SYS_openat, AT_FDCWD, (long)path, O_RDWR | O_CLOEXEC, 0, 0, 0);
        long mapped = call_kernel(SYS_mmap, 0, sizeof *run, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);

        call_kernel(SYS_close, file, 0, 0, 0, 0, 0);
        run = mapped == -1 ? NULL : (struct run *)mapped;
        has_looked = 1;
        errno = saved;
    }
    return run;
}

/* SplitMix64's last step. */
static uint64_t mix(uint64_t value)
{
    value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9;
    value = (value ^ value >> 27) * 0x94d049bb133111eb;
    return value ^ value >> 31;
}

/* Each process has a stream of its own, so that a child does not repeat its parent. */
static void fill(struct run *run, void *buffer, size_t length)
{
    static uint64_t state;
    static pid_t owner;
    pid_t self = getpid();
    uint64_t word = 0;

    if (owner != self) {
        state = mix(mix(run->seed) + (run->has_own_ids ? (uint64_t)self : __atomic_add_fetch(&run->streams_taken, 1, __ATOMIC_RELAXED)));
        owner = self;
    }
    for (size_t index = 0; index < length; index++, word >>= 8) {
        if (index % 8 == 0)
            word = mix(__atomic_add_fetch(&state, 0x9e3779b97f4a7c15, __ATOMIC_RELAXED));
        ((unsigned char *)buffer)[index] = (unsigned char)word;
    }
}

/* The real call is made first, so that its errors and its length stay what they would be. */
__attribute__((visibility("hidden"))) long overwrite(void *buffer, long length)
{
    if (length > 0 && this_run())
        fill(this_run(), buffer, (size_t)length);
    return length;
}

/* Early, before a program can clear its environment or close its descriptors. */
__attribute__((constructor)) static void start(void)
{
    if (!this_run())
        return;
    this_run()->was_loaded = 1;
    sbrk((intptr_t)(mix(this_run()->seed) % 16384) * 4096);
}

/* AddressSanitizer would otherwise refuse to start behind another library. */
const char *__asan_default_options(void)
{
    return "verify_asan_link_order=0";
}

ssize_t getrandom(void *buffer, size_t length, unsigned flags)
{
    return overwrite(buffer, call_kernel(SYS_getrandom, (long)buffer, (long)length, flags, 0, 0, 0));
}

int getentropy(void *buffer, size_t length)
{
    if (length <= 256)
        return getrandom(buffer, length, 0) < 0 ? -1 : 0;
    errno = EIO;
    return -1;
}

void arc4random_buf(void *buffer, size_t length)
{
    for (ssize_t got = 0; length > 0 && got >= 0; length -= (size_t)got, buffer = (char *)buffer + got)
        got = getrandom(buffer, length, 0);
}

uint32_t arc4random(void)
{
    uint32_t value;

    arc4random_buf(&value, sizeof value);
    return value;
}

uint32_t arc4random_uniform(uint32_t bound)
{
    uint64_t value;

    arc4random_buf(&value, sizeof value);
    return bound ? (uint32_t)(value % bound) : 0;
}

/* C++'s std::random_device would ask the processor. */
unsigned random_device_value(void *device) __asm__("_ZNSt13random_device9_M_getvalEv");
unsigned random_device_value(void *device)
{
    (void)device;
    return arc4random();
}

static int is_random_device(int descriptor)
{
    struct stat found;
    int saved = errno;
    long failed = call_kernel(SYS_fstat, descriptor, (long)&found, 0, 0, 0, 0);

    errno = saved;
    return !failed && S_ISCHR(found.st_mode) && (found.st_rdev == makedev(1, 8) || found.st_rdev == makedev(1, 9));
}

ssize_t read(int descriptor, void *buffer, size_t length)
{
    FIND_NEXT(read);
    ssize_t got = next(descriptor, buffer, length);

    return got > 0 && is_random_device(descriptor) ? overwrite(buffer, got) : got;
}

ssize_t __read_chk(int descriptor, void *buffer, size_t length, size_t room)
{
    if (length > room)
        abort();
    return read(descriptor, buffer, length);
}

static ssize_t read_stream(void *device, char *buffer, size_t length)
{
    return read(fileno(device), buffer, length);
}

static int close_stream(void *device)
{
    return fclose(device);
}

/* The C library's streams do not go through `read`, so the device gets a stream that does. */
static FILE *seeded_stream(FILE *file, const char *path, const char *mode)
{
#ifdef __GLIBC__
    if (file && gnu_get_libc_version && strstr(path, "random") && !strpbrk(mode, "wa+") && is_random_device(fileno(file))) {
        FILE *seeded = fopencookie(file, "r", (cookie_io_functions_t){.read = read_stream, .close = close_stream});

        if (seeded) {
            /* C++'s streams read from the descriptor. */
            seeded->_fileno = fileno(file);
            return seeded;
        }
    }
#endif
    return file;
}

FILE *fopen(const char *path, const char *mode)
{
    FIND_NEXT(fopen);
    return seeded_stream(next(path, mode), path, mode);
}

#ifdef __GLIBC__
FILE *fopen64(const char *path, const char *mode)
{
    FIND_NEXT(fopen64);
    return seeded_stream(next(path, mode), path, mode);
}
#endif
