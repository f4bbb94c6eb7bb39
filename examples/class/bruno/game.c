/* A made-up student's matchstick: a state machine that writes a byte at a time, with one typo. */
#include <unistd.h>

enum { END = -2, BAD = -1 };

static long rows, limit, remaining, sticks[100];

/* Prints a template, with the two numbers in place of its # signs. */
static void say(const char *template, long first, long second)
{
    for (; *template; template++) {
        long unit = 1;

        while (*template == '#' && unit * 10 <= first)
            unit *= 10;
        for (; unit; unit /= 10) {
            char byte = *template == '#' ? (char)('0' + first / unit % 10) : *template;

            if (write(1, &byte, 1) != 1)
                return;
        }
        if (*template == '#')
            first = second;
    }
}

static void repeat(const char *text, long times)
{
    while (times-- > 0)
        say(text, 0, 0);
}

static long add_digit(long value, char byte)
{
    if (value == BAD || byte < '0' || byte > '9')
        return BAD;
    return value > 999999 ? value : value * 10 + byte - '0';
}

static long prompt(const char *text)
{
    long value = 0;
    char byte;

    say(text, 0, 0);
    while (read(0, &byte, 1) == 1) {
        if (byte == '\n')
            return value;
        value = add_digit(value, byte);
    }
    return END;
}

static void show(void)
{
    repeat("*", 2 * rows + 1);
    for (long row = 1; row <= rows; row++) {
        say("\n*", 0, 0);
        repeat(" ", rows - row);
        repeat("|", sticks[row]);
        repeat(" ", rows + row - 1 - sticks[row]);
        say("*", 0, 0);
    }
    say("\n", 0, 0);
    repeat("*", 2 * rows + 1);
    say("\n", 0, 0);
}

static void take(const char *announcement, long row, long count)
{
    sticks[row] -= count;
    remaining -= count;
    say(announcement, count, row);
    show();
}

static void computer(void)
{
    long sum = 0, large = 0, best_row = 0, best_count = 1;

    for (long row = 1; row <= rows; row++) {
        sum ^= sticks[row] % (limit + 1);
        large += sticks[row] % (limit + 1) > 1;
        if (sticks[row])
            best_row = row;
    }
    for (long row = 1; row <= rows; row++) {
        long heap = sticks[row] % (limit + 1), goal = sum ^ heap, count;

        if (large == (heap > 1))
            goal ^= 1;
        count = (heap - goal + limit + 1) % (limit + 1);
        if (goal <= limit && count > 0 && count <= sticks[row]) {
            best_row = row;
            best_count = count;
        }
    }
    take("\nAI's turn...\nAI removed # match(es) from line #\n", best_row, best_count);
}

static const char *objection(long row, long count)
{
    if (row == BAD || count == BAD)
        return "Error: invalid input (positive number expected)\n";
    if (row < 1 || row > rows)
        return "Error: this line is out of range\n";
    if (count < 1)
        return "Error: you have to remove at least one match\n";
    if (count > limit)
        return "Error: you cannot remove more than # matches per turn\n";
    return count > sticks[row] ? "Error: not enough matches on this line\n" : 0;
}

int main(int ac, char **av)
{
    for (int i = 0; ac == 3 && av[1][i]; i++)
        rows = add_digit(rows, av[1][i]);
    for (int i = 0; ac == 3 && av[2][i]; i++)
        limit = add_digit(limit, av[2][i]);
    if (rows <= 1 || rows >= 100 || limit <= 0)
        return 84;
    for (long row = 1; row <= rows; row++)
        remaining += sticks[row] = 2 * row - 1;
    show();
    say("\nYour turn:\n", 0, 0);
    while (remaining) {
        long row = prompt("Line: ");
        long count = row >= 1 && row <= rows ? prompt("Matches : ") : 0;

        if (row == END || count == END)
            return 0;
        if (objection(row, count)) {
            say(objection(row, count), limit, 0);
            continue;
        }
        take("Player removed # match(es) from line #\n", row, count);
        if (!remaining) {
            say("You lost, too bad...\n", 0, 0);
            return 2;
        }
        computer();
        say(remaining ? "\nYour turn:\n" : "I lost... snif... but I'll get you next time!!\n", 0, 0);
    }
    return 1;
}
