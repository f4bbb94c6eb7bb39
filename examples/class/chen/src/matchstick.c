/* A made-up student's matchstick: keeps the board as text, and its random AI can pass the max. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static char map[101][202];
static int height, most;

static int count_on(int line)
{
    return (int)strspn(map[line] + height - line + 1, "|");
}

static int print_map(void)
{
    int total = 0;

    for (int line = 0; line <= height + 1; line++) {
        puts(map[line]);
        total += strchr(map[line], '|') != NULL;
    }
    return total;
}

static int remove_matches(const char *who, int line, int count)
{
    printf("%s removed %d match(es) from line %d\n", who, count, line);
    while (count--)
        *strrchr(map[line], '|') = ' ';
    return print_map();
}

static int get_number(const char *label)
{
    char buffer[256];

    printf("%s: ", label);
    fflush(stdout);
    if (!fgets(buffer, sizeof buffer, stdin))
        exit(0);
    if (buffer[strspn(buffer, "0123456789")] == '\n')
        return atoi(buffer);
    puts("Error: invalid input (positive number expected)");
    return -1;
}

static int human(void)
{
    int line = get_number("Line");
    int count = line >= 1 && line <= height ? get_number("Matches") : -1;

    if (line == 0 || line > height)
        puts("Error: this line is out of range");
    else if (count == 0)
        puts("Error: you must remove at least one match");
    else if (count > most)
        printf("Error: you cannot remove more than %d matches per turn\n", most);
    else if (count > 0 && count > count_on(line))
        puts("Error: not enough matches on this line");
    else if (count > 0)
        return remove_matches("Player", line, count);
    return human();
}

static int robot(void)
{
    int line, count;

    do
        line = 1 + rand() % height;
    while (!count_on(line));
    count = 1 + rand() % count_on(line);
    return remove_matches("AI", line, count > most + 1 ? most : count);
}

int main(int argc, char *argv[])
{
    height = argc == 3 ? atoi(argv[1]) : 0;
    most = argc == 3 ? atoi(argv[2]) : 0;
    if (height < 1 || height > 99 || most < 1)
        return 84;
    for (int line = 0; line <= height + 1; line++) {
        memset(map[line], '*', 2 * height + 1);
        if (line >= 1 && line <= height) {
            memset(map[line] + 1, ' ', 2 * height - 1);
            memset(map[line] + height - line + 1, '|', 2 * line - 1);
        }
    }
    print_map();
    while (puts("\nYour turn:"), human()) {
        puts("\nAI's turn...");
        if (!robot()) {
            puts("I lost... snif... but I'll get you next time!!");
            return 1;
        }
    }
    puts("You lost, too bad...");
    return 2;
}
