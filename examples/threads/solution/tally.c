#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static long total;

static void *add(void *times)
{
    for (long done = 0; done < *(long *)times; done++) {
        pthread_mutex_lock(&lock);
        total++;
        pthread_mutex_unlock(&lock);
    }
    return NULL;
}

int main(int count, char **words)
{
    long times = count > 1 ? atol(words[1]) : 0;
    pthread_t threads[2];
    for (int at = 0; at < 2; at++)
        pthread_create(&threads[at], NULL, add, &times);
    for (int at = 0; at < 2; at++)
        pthread_join(threads[at], NULL);
    printf("%ld\n", total);
    return 0;
}
