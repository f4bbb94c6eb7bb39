#define _POSIX_C_SOURCE 200809L
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { LONGEST_LINE = 1024 };

static void start_a_new_line(int number)
{
    (void)number;
    if (write(STDOUT_FILENO, "\n", 1) < 0)
        _exit(1);
}

static void run(char **words, const char *output)
{
    if (fork() == 0) {
        if (!output || dup2(open(output, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644), STDOUT_FILENO) >= 0)
            execvp(words[0], words);
        perror("error");
        _exit(127);
    }
    while (wait(NULL) < 0 && errno == EINTR)
        continue;
}

static void obey(char *line)
{
    char *words[LONGEST_LINE];
    const char *output = NULL;
    int count = 0;

    for (char *word = strtok(line, " \n"); word; word = strtok(NULL, " \n")) {
        if (strcmp(word, ">") == 0)
            output = strtok(NULL, " \n");
        else
            words[count++] = word;
    }
    words[count] = NULL;
    if (count == 0 && output)
        fputs("error: no command\n", stderr);
    else if (count > 0 && strcmp(words[0], "cd") != 0)
        run(words, output);
    else if (count > 0 && (count != 2 || chdir(words[1]) < 0))
        fputs("error: cd needs one folder\n", stderr);
}

int main(void)
{
    struct sigaction on_interrupt = { .sa_handler = start_a_new_line };
    char line[LONGEST_LINE];

    sigaction(SIGINT, &on_interrupt, NULL);
    while (!feof(stdin)) {
        if (isatty(STDIN_FILENO))
            fputs("$ ", stderr);
        if (fgets(line, sizeof line, stdin))
            obey(line);
        else if (errno != EINTR)
            break;
    }
    return 0;
}
