/* A made-up student's matchstick, handed in without its board.c. */
#include <stdlib.h>

int run_game(int lines, int max);

int main(int argc, char **argv)
{
    if (argc != 3)
        return 84;
    return run_game(atoi(argv[1]), atoi(argv[2]));
}
