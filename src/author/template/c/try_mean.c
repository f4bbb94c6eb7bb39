/* Staff's own `main`, which tries one of the student's functions. */
#include <stdio.h>

#include "marks.h"

int main(void)
{
    const int marks[] = {1, 2, 4};
    printf("mean of 1, 2 and 4: %.2f\n", mean(marks, 3));
    return 0;
}
