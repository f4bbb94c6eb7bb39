struct stack *stack_new(void);
void stack_push(struct stack *stack, int number);
/* Returns 0 if the stack is empty. */
int stack_pop(struct stack *stack, int *top);
void stack_free(struct stack *stack);
