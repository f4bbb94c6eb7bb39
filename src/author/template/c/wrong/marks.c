/* Whoever has just the pass mark fails here. */
#include <stdio.h>

#include "marks.h"

double mean(const int marks[], int count)
{
    double sum = 0;
    for (int i = 0; i < count; i++)
        sum += marks[i];
    return sum / count;
}

int count_passes(const int marks[], int count, int least)
{
    int passes = 0;
    for (int i = 0; i < count; i++)
        if (marks[i] > least)
            passes++;
    return passes;
}

int main(void)
{
    int marks[MOST_MARKS], count = 0, least;
    FILE *file = fopen("marks.txt", "r");
    if (file == NULL) {
        printf("No marks\n");
        return 0;
    }
    while (count < MOST_MARKS && fscanf(file, "%d", &marks[count]) == 1)
        count++;
    fclose(file);

    printf("Pass mark: ");
    if (scanf("%d", &least) != 1)
        return 1;
    printf("Passed: %d of %d\n", count_passes(marks, count, least), count);
    printf("Mean: %.2f\n", mean(marks, count));
    return 0;
}
