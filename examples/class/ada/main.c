/* A made-up student's matchstick: right in every way. */
#include <unistd.h>

struct game {
    int size;
    int max;
    int left[99];
};

static void put(const char *text)
{
    size_t length = 0;

    while (text[length])
        length++;
    if (write(1, text, length) < 0)
        return;
}

static void put_number(int number)
{
    char digit[2] = {(char)('0' + number % 10), 0};

    if (number >= 10)
        put_number(number / 10);
    put(digit);
}

/* -1 for anything but digits. Huge numbers stop growing. */
static int parse(const char *text)
{
    int value = 0;

    if (!*text)
        return -1;
    for (; *text; text++) {
        if (*text < '0' || *text > '9')
            return -1;
        if (value < 100000000)
            value = value * 10 + *text - '0';
    }
    return value;
}

/* Returns 0 at the end of the input. */
static int ask(const char *prompt, int *answer)
{
    char line[32] = {0};
    char letter;

    put(prompt);
    for (int length = 0; read(0, &letter, 1) == 1; length += length < 30) {
        if (letter == '\n') {
            *answer = parse(line);
            return 1;
        }
        line[length] = letter;
    }
    return 0;
}

static void draw(const struct game *game)
{
    int last = 2 * game->size;

    for (int row = -1; row <= game->size; row++) {
        char text[202] = {0};
        int first = game->size - row;

        for (int column = 0; column <= last; column++) {
            if (row < 0 || row == game->size || column == 0 || column == last)
                text[column] = '*';
            else
                text[column] = column >= first && column < first + game->left[row] ? '|' : ' ';
        }
        text[last + 1] = '\n';
        put(text);
    }
}

/* Returns whether the board is empty afterwards. */
static int play(struct game *game, const char *who, int line, int count)
{
    game->left[line - 1] -= count;
    put(who);
    put(" removed ");
    put_number(count);
    put(" match(es) from line ");
    put_number(line);
    put("\n");
    draw(game);
    for (int row = 0; row < game->size; row++)
        if (game->left[row])
            return 0;
    return 1;
}

static int choose_move(const struct game *game, int *line, int *count)
{
    while (ask("Line: ", line)) {
        *count = 0;
        if (*line == 0 || *line > game->size) {
            put("Error: this line is out of range\n");
        } else if (*line > 0 && !ask("Matches: ", count)) {
            return 0;
        } else if (*line < 0 || *count < 0) {
            put("Error: invalid input (positive number expected)\n");
        } else if (*count == 0) {
            put("Error: you have to remove at least one match\n");
        } else if (*count > game->max) {
            put("Error: you cannot remove more than ");
            put_number(game->max);
            put(" matches per turn\n");
        } else if (*count > game->left[*line - 1]) {
            put("Error: not enough matches on this line\n");
        } else {
            return 1;
        }
    }
    return 0;
}

static int is_lost_after(const struct game *game, int line, int count)
{
    int sum = 0;
    int all = 0;

    for (int row = 0; row < game->size; row++) {
        int heap = (game->left[row] - (row == line - 1 ? count : 0)) % (game->max + 1);

        sum ^= heap;
        all |= heap;
    }
    return sum == (all <= 1);
}

static int play_ai(struct game *game)
{
    int fallback = 1;

    for (int line = 1; line <= game->size; line++)
        for (int count = 1; count <= game->max && count <= game->left[line - 1]; count++) {
            if (is_lost_after(game, line, count))
                return play(game, "AI", line, count);
            fallback = line;
        }
    return play(game, "AI", fallback, 1);
}

int main(int argc, char **argv)
{
    struct game game = {0};
    int line;
    int count;

    if (argc != 3)
        return 84;
    game.size = parse(argv[1]);
    game.max = parse(argv[2]);
    if (game.size < 2 || game.size > 99 || game.max < 1)
        return 84;
    for (int row = 0; row < game.size; row++)
        game.left[row] = 2 * row + 1;
    draw(&game);
    for (;;) {
        put("\nYour turn:\n");
        if (!choose_move(&game, &line, &count))
            return 0;
        if (play(&game, "Player", line, count)) {
            put("You lost, too bad...\n");
            return 2;
        }
        put("\nAI's turn...\n");
        if (play_ai(&game)) {
            put("I lost... snif... but I'll get you next time!!\n");
            return 1;
        }
    }
}
