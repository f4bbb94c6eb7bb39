/* Wrong on purpose: it never grows. */
#include <stdlib.h>

#include "stack.h"

struct stack {
    size_t count;
    int numbers[100];
};

struct stack *stack_new(void)
{
    return calloc(1, sizeof(struct stack));
}

void stack_push(struct stack *stack, int number)
{
    stack->numbers[stack->count++] = number;
}

int stack_pop(struct stack *stack, int *top)
{
    if (stack->count == 0)
        return 0;
    *top = stack->numbers[--stack->count];
    return 1;
}

void stack_free(struct stack *stack)
{
    free(stack);
}
