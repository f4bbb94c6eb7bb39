/* A made-up student's matchstick: recursive, with swapped exit codes and a crash at end of input. */
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct {
    int lines;
    int max;
    int taken[100];
} nim_t;

static int held(const nim_t *nim, int line)
{
    return 2 * line - 1 - nim->taken[line];
}

static int first_line(const nim_t *nim, int line)
{
    if (line > nim->lines)
        return 0;
    return held(nim, line) ? line : first_line(nim, line + 1);
}

static void display(const nim_t *nim, int line)
{
    int is_border = line == 0 || line > nim->lines;

    putchar('*');
    for (int x = 1 - nim->lines; x < nim->lines; x++)
        putchar(is_border ? '*' : x > -line && x < line - nim->taken[line] ? '|' : ' ');
    printf("*\n");
    if (line <= nim->lines)
        display(nim, line + 1);
}

static long input(const char *question)
{
    char text[64];
    char *end = NULL;
    long value;

    fputs(question, stdout);
    fflush(stdout);
    end = fgets(text, sizeof text, stdin);
    assert(end != NULL);
    value = strtol(text, &end, 10);
    return *end == '\n' && value >= 0 ? value : -1;
}

static int turn(nim_t *nim, const char *before)
{
    long line, count;
    char over[80];

    snprintf(over, sizeof over, "Error: you cannot remove more than %d matches per turn\n", nim->max);
    fputs(before, stdout);
    if ((line = input("Line: ")) == 0 || line > nim->lines)
        return turn(nim, "Error: this line is out of range\n");
    if (line < 0 || (count = input("Matches: ")) < 0)
        return turn(nim, "Error: invalid input (positive number expected)\n");
    if (count == 0)
        return turn(nim, "Error: you must remove at least one match\n");
    if (count > nim->max || count > held(nim, (int)line))
        return turn(nim, count > nim->max ? over : "Error: not enough matches on this line\n");
    nim->taken[line] += (int)count;
    printf("Player removed %ld match(es) from line %ld\n", count, line);
    display(nim, 0);
    if (!(line = first_line(nim, 1)))
        return printf("You lost, too bad...\n") ? 1 : 84;
    nim->taken[line]++;
    printf("\nAI's turn...\nAI removed 1 match(es) from line %ld\n", line);
    display(nim, 0);
    if (!first_line(nim, 1))
        return printf("I lost... snif... but I'll get you next time!\n") ? 2 : 84;
    return turn(nim, "\nYour turn:\n");
}

int main(int argc, char **argv)
{
    nim_t nim = {0};

    if (argc != 3 || (nim.lines = atoi(argv[1])) < 1 || nim.lines > 99 || (nim.max = atoi(argv[2])) < 1)
        return 84;
    display(&nim, 0);
    return turn(&nim, "\nYour turn:\n");
}
