#include <stdio.h>
#include <stdlib.h>

static int numbers[100000];

int main(void)
{
    size_t count = 0;
    while (count < sizeof numbers / sizeof *numbers && scanf("%d", &numbers[count]) == 1)
        count++;
    for (size_t sorted = 1; sorted < count; sorted++) {
        int next = numbers[sorted];
        size_t at = sorted;
        for (; at > 0 && numbers[at - 1] > next; at--)
            numbers[at] = numbers[at - 1];
        numbers[at] = next;
    }
    for (size_t at = 0; at < count; at++)
        printf("%d\n", numbers[at]);
    return 0;
}
