#include <stdio.h>

#include "stack.h"

/* Flushed at once, so that a crash in a later test does not lose the line. */
static void report(const char *name, int passed, const char *wanted)
{
    printf("%s - %s\n", passed ? "ok" : "not ok", name);
    if (!passed)
        printf("# %s\n", wanted);
    fflush(stdout);
}

int main(void)
{
    struct stack *stack = stack_new();
    int top = 0;
    int in_order = 1;

    report("starts empty", !stack_pop(stack, &top), "stack_pop should return 0 on a new stack");
    stack_push(stack, 1);
    stack_push(stack, 2);
    report("last in, first out", stack_pop(stack, &top) && top == 2, "after pushing 1 and 2, stack_pop should give 2");
    for (int number = 0; number < 1000000; number++)
        stack_push(stack, number);
    for (int number = 1000000; number-- > 0;)
        in_order &= stack_pop(stack, &top) && top == number;
    report("grows", in_order, "a million numbers should come back in reverse");
    stack_free(stack);
    return 0;
}
