/* Runs every test, or only the one that its argument names, and reports in TAP. */
#include <stdio.h>
#include <string.h>

#include "stack.h"

static int starts_empty(struct stack *stack)
{
    int top = 0;
    return !stack_pop(stack, &top);
}

static int last_in_first_out(struct stack *stack)
{
    int top = 0;
    stack_push(stack, 1);
    stack_push(stack, 2);
    return stack_pop(stack, &top) && top == 2;
}

static int grows(struct stack *stack)
{
    int top = 0, in_order = 1;
    for (int number = 0; number < 1000000; number++)
        stack_push(stack, number);
    for (int number = 1000000; number-- > 0;)
        in_order &= stack_pop(stack, &top) && top == number;
    return in_order;
}

static const struct {
    const char *name;
    int (*passes)(struct stack *);
    const char *wanted;
} TESTS[] = {
    {"starts empty", starts_empty, "stack_pop should return 0 on a new stack"},
    {"last in, first out", last_in_first_out, "after pushing 1 and 2, stack_pop should give 2"},
    {"grows", grows, "a million numbers should come back in reverse"},
};

int main(int count, char **words)
{
    for (size_t at = 0; at < sizeof TESTS / sizeof *TESTS; at++) {
        if (count > 1 && strcmp(words[1], TESTS[at].name) != 0)
            continue;
        struct stack *stack = stack_new();
        /* The first line break ends whatever the library has printed. */
        if (TESTS[at].passes(stack))
            printf("\nok - %s\n", TESTS[at].name);
        else
            printf("\nnot ok - %s\n# %s\n", TESTS[at].name, TESTS[at].wanted);
        /* So that a crash in a later test does not lose the line. */
        fflush(stdout);
        stack_free(stack);
    }
    return 0;
}
