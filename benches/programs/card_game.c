/* The card game as a student would write it in C: scanf and a linked list, with no input checks. */
#include <stdio.h>
#include <stdlib.h>

struct node {
    int card;
    struct node *below;
};

static void push(struct node **deck, int card)
{
    struct node *node = malloc(sizeof *node);

    if (!node)
        exit(1);
    node->card = card;
    node->below = *deck;
    *deck = node;
}

static int pop(struct node **deck)
{
    struct node *node = *deck;
    int card = node->card;

    *deck = node->below;
    free(node);
    return card;
}

int main(int argc, char **argv)
{
    FILE *input = argc > 1 ? fopen(argv[1], "r") : stdin;
    struct node *decks[3] = {0};
    int table, each, card, bin = 0;

    if (!input || fscanf(input, "%d %d", &table, &each) != 2)
        return 1;
    for (int deck = 0; deck < 3; deck++)
        for (int i = 0; i < (deck ? each : table) && fscanf(input, "%d", &card) == 1; i++)
            push(&decks[deck], card);
    for (int turn = 0; decks[0] && decks[1] && decks[2]; turn++) {
        long drawn = pop(&decks[0]);
        int from = (turn + (drawn > 0)) % 2;
        struct node **giver = &decks[1 + from], **receiver = &decks[2 - from];

        for (long left = labs(drawn); left > 0 && *giver; left--) {
            card = pop(giver);
            if (card > (*receiver)->card)
                push(receiver, card);
            else
                bin++;
        }
    }
    printf("%d\n", bin);
    return 0;
}
