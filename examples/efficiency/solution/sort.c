#include <stdio.h>
#include <stdlib.h>

static int numbers[100000];

static int compare(const void *one, const void *other)
{
    return (*(const int *)one > *(const int *)other) - (*(const int *)one < *(const int *)other);
}

int main(void)
{
    size_t count = 0;
    while (count < sizeof numbers / sizeof *numbers && scanf("%d", &numbers[count]) == 1)
        count++;
    qsort(numbers, count, sizeof *numbers, compare);
    for (size_t at = 0; at < count; at++)
        printf("%d\n", numbers[at]);
    return 0;
}
