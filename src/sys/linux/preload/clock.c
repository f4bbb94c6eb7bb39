/* Preloaded into programs: a time of day that moves only when it is read or waited for.
 *
 * Waits still take real time. Their deadlines are moved to the real clock, and when one is reached
 * the fixed clock moves on by as much as was asked for. */
#include "run.h"

#include <errno.h>
#include <linux/futex.h>
#include <mqueue.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdarg.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/timerfd.h>
#include <time.h>
#include <unistd.h>
#if __has_include(<threads.h>)
#include <threads.h>
#endif

#define SECOND INT64_C(1000000000)
#define MILLISECOND INT64_C(1000000)
/* A deadline past this stands for "never", and would overflow. */
#define LAST_SECOND INT64_C(8000000000)

__attribute__((visibility("hidden"))) long overwrite(void *buffer, long length);

/* Not through the C library, whose lookups can allocate, and allocators ask for chance and time. */
__attribute__((visibility("hidden"))) long call_kernel(long number, long a, long b, long c, long d, long e, long f)
{
#if defined(__x86_64__)
    register long r10 __asm__("r10") = d, r8 __asm__("r8") = e, r9 __asm__("r9") = f;
    long result = number;

    __asm__ volatile("syscall" : "+a"(result) : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9) : "rcx", "r11", "memory");
#elif defined(__aarch64__)
    register long x8 __asm__("x8") = number, x0 __asm__("x0") = a, x1 __asm__("x1") = b, x2 __asm__("x2") = c;
    register long x3 __asm__("x3") = d, x4 __asm__("x4") = e, x5 __asm__("x5") = f;
    long result;

    __asm__ volatile("svc 0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5) : "memory");
    result = x0;
#else
    FIND_NEXT(syscall);
    long result = next(number, a, b, c, d, e, f);

    result = result == -1 ? -errno : result;
#endif
    if (result >= 0 || result < -4095)
        return result;
    errno = (int)-result;
    return -1;
}

static struct run *fixed(void)
{
    struct run *run = this_run();

    return run && run->has_fixed_clock ? run : NULL;
}

static int64_t nanoseconds(const struct timespec *time)
{
    return (time->tv_sec < LAST_SECOND ? time->tv_sec : LAST_SECOND) * SECOND + time->tv_nsec;
}

static struct timespec as_timespec(int64_t time)
{
    return (struct timespec){.tv_sec = time / SECOND, .tv_nsec = time % SECOND};
}

static int64_t real_now(clockid_t clock)
{
    struct timespec now = {0, 0};

    call_kernel(SYS_clock_gettime, clock, (long)&now, 0, 0, 0, 0);
    return nanoseconds(&now);
}

static void follow_timers(void);

static int64_t peek(void)
{
    follow_timers();
    return fixed() ? __atomic_load_n(&fixed()->now, __ATOMIC_RELAXED) : 0;
}

/* A loop that waits for the clock to move must come to an end. */
static struct timespec reading(int64_t step)
{
    follow_timers();
    return as_timespec(__atomic_fetch_add(&fixed()->now, step, __ATOMIC_RELAXED));
}

/* Threads that sleep side by side move the clock once, not once each. */
static void reach(int64_t moment)
{
    int64_t now = fixed() ? __atomic_load_n(&fixed()->now, __ATOMIC_RELAXED) : 0;

    while (fixed() && now < moment && !__atomic_compare_exchange_n(&fixed()->now, &now, moment, 0, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
        continue;
}

int clock_gettime(clockid_t clock, struct timespec *now)
{
    FIND_NEXT(clock_gettime);
    if (!fixed() || (clock != CLOCK_REALTIME && clock != CLOCK_REALTIME_COARSE))
        return next(clock, now);
    *now = reading(MILLISECOND / 10 + 1001);
    return 0;
}

int timespec_get(struct timespec *now, int base)
{
    return base == TIME_UTC && !clock_gettime(CLOCK_REALTIME, now) ? base : 0;
}

int fixed_gettimeofday(struct timeval *now, struct timezone *zone) __asm__("gettimeofday");
int fixed_gettimeofday(struct timeval *now, struct timezone *zone)
{
    struct timespec exact = {0, 0};

    clock_gettime(CLOCK_REALTIME, &exact);
    if (now)
        *now = (struct timeval){.tv_sec = exact.tv_sec, .tv_usec = exact.tv_nsec / 1000};
    if (zone)
        *zone = (struct timezone){0, 0};
    return 0;
}

time_t time(time_t *copy)
{
    FIND_NEXT(time);
    time_t now = fixed() ? reading(MILLISECOND).tv_sec : next(NULL);

    if (copy)
        *copy = now;
    return now;
}

/* Defines a function that waits for `length` nanoseconds, and has done so if `has_slept`. */
#define SLEEP(type, name, parameters, arguments, length, has_slept) \
    type name parameters \
    { \
        FIND_NEXT(name); \
        int64_t end = fixed() ? peek() + (length) : 0; \
        type result = next arguments; \
        if (has_slept) \
            reach(end); \
        return result; \
    }

SLEEP(unsigned, sleep, (unsigned seconds), (seconds), seconds * SECOND, !result)
SLEEP(int, usleep, (useconds_t length), (length), length * INT64_C(1000), !result)
SLEEP(int, nanosleep, (const struct timespec *length, struct timespec *left), (length, left), nanoseconds(length), !result)
SLEEP(int, thrd_sleep, (const struct timespec *length, struct timespec *left), (length, left), nanoseconds(length), !result)
SLEEP(int, poll, (struct pollfd *files, nfds_t count, int limit), (files, count, limit), limit * MILLISECOND, !result)
SLEEP(int, epoll_wait, (int file, struct epoll_event *events, int most, int limit), (file, events, most, limit), limit * MILLISECOND, !result)
SLEEP(int, epoll_pwait, (int file, struct epoll_event *events, int most, int limit, const sigset_t *mask), (file, events, most, limit, mask), limit * MILLISECOND, !result)
SLEEP(int, select, (int count, fd_set *in, fd_set *out, fd_set *odd, struct timeval *limit), (count, in, out, odd, limit), limit ? limit->tv_sec % LAST_SECOND * SECOND + limit->tv_usec * 1000 : 0, !result)
SLEEP(int, pselect, (int count, fd_set *in, fd_set *out, fd_set *odd, const struct timespec *limit, const sigset_t *mask), (count, in, out, odd, limit, mask), limit ? nanoseconds(limit) : 0, !result)
SLEEP(int, ppoll, (struct pollfd *files, nfds_t count, const struct timespec *limit, const sigset_t *mask), (files, count, limit, mask), limit ? nanoseconds(limit) : 0, !result)
SLEEP(int, sigtimedwait, (const sigset_t *signals, siginfo_t *facts, const struct timespec *limit), (signals, facts, limit), limit ? nanoseconds(limit) : 0, result < 0 && errno == EAGAIN)

struct deadline {
    /* What the kernel is given. */
    struct timespec real;
    /* Where the fixed clock stands once that has passed. */
    int64_t end;
};

static int64_t distance(int64_t one, int64_t other)
{
    return one > other ? one - other : other - one;
}

/* A condition variable does not tell which clock it uses, so the nearest is taken to be meant. */
static const struct timespec *translate(const struct timespec *given, struct deadline *deadline)
{
    if (!given || !fixed() || given->tv_sec < 0 || given->tv_sec >= LAST_SECOND || given->tv_nsec >= SECOND)
        return given;
    int64_t wanted = nanoseconds(given), now = peek(), steady = real_now(CLOCK_MONOTONIC);

    if (distance(wanted, steady) < distance(wanted, now)) {
        /* Rounded up, since the moment at which the wait begins is not the same every time. */
        deadline->end = now + (wanted - steady + MILLISECOND - 1) / MILLISECOND * MILLISECOND;
        return given;
    }
    deadline->end = wanted;
    deadline->real = as_timespec(real_now(CLOCK_REALTIME) + (wanted > now ? wanted - now : 0));
    return &deadline->real;
}

/* Defines a function that waits until `until`, and has done so if `has_passed`. */
#define WAIT(type, name, parameters, arguments, has_passed) \
    type name parameters \
    { \
        FIND_NEXT(name); \
        struct deadline deadline = {{0, 0}, 0}; \
        until = translate(until, &deadline); \
        type result = next arguments; \
        if (has_passed) \
            reach(deadline.end); \
        return result; \
    }
#define UNTIL const struct timespec *until
#define RETURNS_IT (result == ETIMEDOUT)
#define SETS_ERRNO (result < 0 && errno == ETIMEDOUT)

WAIT(int, pthread_cond_clockwait, (pthread_cond_t *signal, pthread_mutex_t *lock, clockid_t clock, UNTIL), (signal, lock, clock, until), RETURNS_IT)
WAIT(int, pthread_mutex_timedlock, (pthread_mutex_t *lock, UNTIL), (lock, until), RETURNS_IT)
WAIT(int, pthread_mutex_clocklock, (pthread_mutex_t *lock, clockid_t clock, UNTIL), (lock, clock, until), RETURNS_IT)
WAIT(int, pthread_rwlock_timedrdlock, (pthread_rwlock_t *lock, UNTIL), (lock, until), RETURNS_IT)
WAIT(int, pthread_rwlock_timedwrlock, (pthread_rwlock_t *lock, UNTIL), (lock, until), RETURNS_IT)
WAIT(int, pthread_timedjoin_np, (pthread_t thread, void **value, UNTIL), (thread, value, until), RETURNS_IT)
WAIT(int, sem_timedwait, (sem_t *count, UNTIL), (count, until), SETS_ERRNO)
WAIT(int, sem_clockwait, (sem_t *count, clockid_t clock, UNTIL), (count, clock, until), SETS_ERRNO)
#if __has_include(<threads.h>)
WAIT(int, cnd_timedwait, (cnd_t *signal, mtx_t *lock, UNTIL), (signal, lock, until), result == thrd_timedout)
WAIT(int, mtx_timedlock, (mtx_t *lock, UNTIL), (lock, until), result == thrd_timedout)
#endif
WAIT(int, mq_timedsend, (mqd_t queue, const char *text, size_t length, unsigned rank, UNTIL), (queue, text, length, rank, until), SETS_ERRNO)
WAIT(ssize_t, mq_timedreceive, (mqd_t queue, char *text, size_t length, unsigned *rank, UNTIL), (queue, text, length, rank, until), SETS_ERRNO)

/* This one has two versions, and a plain lookup can find the one from before 2003. */
int pthread_cond_timedwait(pthread_cond_t *signal, pthread_mutex_t *lock, UNTIL)
{
    FIND_NEXT_AT(pthread_cond_timedwait, "GLIBC_2.3.2");
    struct deadline deadline = {{0, 0}, 0};
    int result = next(signal, lock, translate(until, &deadline));

    if (RETURNS_IT)
        reach(deadline.end);
    return result;
}

int clock_nanosleep(clockid_t clock, int flags, const struct timespec *time, struct timespec *left)
{
    FIND_NEXT(clock_nanosleep);
    struct deadline deadline = {{0, 0}, flags & TIMER_ABSTIME || !fixed() ? 0 : peek() + nanoseconds(time)};
    int result = next(clock, flags, flags & TIMER_ABSTIME ? translate(time, &deadline) : time, left);

    if (!result)
        reach(deadline.end);
    return result;
}

#define MOST_TIMERS 32
/* One that is due later than this is taken for a watchdog, and not for the next step. */
#define SOON (30 * SECOND)
/* Stands for the one timer that `alarm` and `setitimer` share. */
#define ALARM (-1L)

static struct timer {
    long name;
    int is_descriptor;
    /* On the steady clock, or 0 if it is not set; and where the fixed clock stands then. */
    int64_t due, end, interval;
} timers[MOST_TIMERS];
static int timers_used;

/* A timer goes off whatever the program does meanwhile, so the clock catches up when it is next read. */
static void follow_timers(void)
{
    int64_t steady = timers_used ? real_now(CLOCK_MONOTONIC) : 0;

    for (struct timer *timer = timers; timer < timers + timers_used; timer++) {
        if (timer->due && timer->due <= steady) {
            int64_t late = timer->interval ? (steady - timer->due) / timer->interval * timer->interval : 0;

            reach(timer->end + late);
            timer->due *= timer->interval != 0;
        }
    }
}

/* Call before the timer is set, so that it is never due later than it goes off. */
static void note_timer(long name, int is_descriptor, int64_t delay, int64_t interval)
{
    int64_t end = peek() + delay, steady = real_now(CLOCK_MONOTONIC), last = 0;
    struct timer *own = timers, *past = timers + timers_used;
    struct sigaction on_alarm = {.sa_handler = SIG_DFL};

    while (own < past && (own->name != name || own->is_descriptor != is_descriptor))
        own++;
    if (own == timers + MOST_TIMERS)
        own--;
    *own = (struct timer){name, is_descriptor, delay > 0 ? steady + delay : 0, end, interval};
    timers_used += own == past;
    sigaction(SIGALRM, NULL, &on_alarm);
    for (struct timer *timer = timers; timer < timers + timers_used; timer++) {
        int64_t due = timer->interval && timer->interval < SOON ? INT64_MAX : timer->due;
        int only_ends_it = timer->name == ALARM && on_alarm.sa_handler == SIG_DFL;

        if (timer->due && timer->due < steady + SOON && !only_ends_it && due > last)
            last = due;
    }
    if (this_run())
        this_run()->timer_due = last;
}

unsigned alarm(unsigned seconds)
{
    FIND_NEXT(alarm);
    note_timer(ALARM, 0, seconds * SECOND, 0);
    return next(seconds);
}

useconds_t ualarm(useconds_t delay, useconds_t interval)
{
    FIND_NEXT(ualarm);
    note_timer(ALARM, 0, delay * INT64_C(1000), interval * INT64_C(1000));
    return next(delay, interval);
}

static int64_t length_of(struct timeval time)
{
    return nanoseconds(&(struct timespec){time.tv_sec, time.tv_usec * 1000});
}

int noted_setitimer(int kind, const struct itimerval *when, struct itimerval *old) __asm__("setitimer");
int noted_setitimer(int kind, const struct itimerval *when, struct itimerval *old)
{
    if (kind == ITIMER_REAL && when)
        note_timer(ALARM, 0, length_of(when->it_value), length_of(when->it_interval));
    return (int)call_kernel(SYS_setitimer, kind, (long)when, (long)old, 0, 0, 0);
}

/* Returns what the kernel is to be given. */
static struct itimerspec noted(long name, int is_descriptor, int is_absolute, const struct itimerspec *when)
{
    struct itimerspec real = *when;
    struct deadline deadline = {{0, 0}, 0};
    int64_t delay = nanoseconds(&when->it_value);

    if (is_absolute && delay) {
        int64_t steady = real_now(CLOCK_MONOTONIC), wall = real_now(CLOCK_REALTIME);

        real.it_value = *translate(&when->it_value, &deadline);
        delay = nanoseconds(&real.it_value);
        delay -= distance(delay, steady) < distance(delay, wall) ? steady : wall;
    }
    note_timer(name, is_descriptor, delay, nanoseconds(&when->it_interval));
    return real;
}

int timerfd_settime(int file, int flags, const struct itimerspec *when, struct itimerspec *old)
{
    FIND_NEXT(timerfd_settime);
    struct itimerspec real = noted(file, 1, flags & TFD_TIMER_ABSTIME, when);

    return next(file, flags, &real, old);
}

/* This one has two versions too. */
int timer_settime(timer_t timer, int flags, const struct itimerspec *when, struct itimerspec *old)
{
    FIND_NEXT_AT(timer_settime, "GLIBC_2.3.3");
    struct itimerspec real = noted((long)timer, 0, flags & TIMER_ABSTIME, when);

    return next(timer, flags, &real, old);
}

/* Runtimes ask for random bytes and for timed waits in this way too. */
long syscall(long number, ...)
{
    struct deadline deadline = {{0, 0}, 0};
    long given[6], result;
    va_list values;

    va_start(values, number);
    for (int index = 0; index < 6; index++)
        given[index] = va_arg(values, long);
    va_end(values);
    if (number == SYS_futex && (given[1] & FUTEX_CMD_MASK) == FUTEX_WAIT_BITSET)
        given[3] = (long)translate((const struct timespec *)given[3], &deadline);
    result = call_kernel(number, given[0], given[1], given[2], given[3], given[4], given[5]);
    if (SETS_ERRNO)
        reach(deadline.end);
    return number == SYS_getrandom ? overwrite((void *)given[0], result) : result;
}
