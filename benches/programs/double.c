/* Asks for numbers and doubles them until the input ends. */
#include <stdio.h>

int main(void)
{
    long number;

    for (;;) {
        printf("Number: ");
        fflush(stdout);
        if (scanf("%ld", &number) != 1)
            return 0;
        printf("%ld\n", 2 * number);
    }
}
