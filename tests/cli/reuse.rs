//! A keeper uses its terminal, its folder and its confinement again, and each run finds them as new.

use crate::explaining::case;
use crate::lab::Lab;

const MEDDLER: &str = r#"#define _GNU_SOURCE
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <termios.h>
#include <unistd.h>
#define IS(name) !strcmp(words[1], name)
int main(int count, char **words) {
    struct termios modes = {0};
    struct winsize window = {0};
    struct stat folder, terminal;
    struct timespec marked[2] = {{77, 0}, {77, 0}};
    char line[9] = "";
    tcgetattr(0, &modes), ioctl(0, TIOCGWINSZ, &window), stat(".", &folder), fstat(0, &terminal);
    if (IS("look")) {
        printf("%d %d %d %d %d %d>", !!(modes.c_lflag & ECHO), window.ws_col, !access("left", F_OK),
               !!(fcntl(0, F_GETFL) & O_NONBLOCK), folder.st_atime == 77, terminal.st_mtime == 77);
        fflush(stdout);
        return !fgets(line, 9, stdin) || strcmp(line, "new\n");
    }
    if (IS("piped")) return open("/dev/tty", O_RDONLY) >= 0;
    if (IS("keeper")) {
        struct rlimit few = {4, 4};
        int refused = 0;
        for (int id = 1; id <= 2; id++) {
            char path[40];
            int ends[2];
            for (int signal = 1; signal <= 64; signal++) {
                if (kill(id, signal) == 0 || syscall(SYS_tgkill, 1, id, signal) == 0) return 2;
                pipe(ends), fcntl(ends[0], F_SETOWN_EX, &(struct f_owner_ex){F_OWNER_TID, id});
                fcntl(ends[0], F_SETSIG, signal), fcntl(ends[0], F_SETFL, O_ASYNC), write(ends[1], "", 1);
            }
            usleep(20000);
            sprintf(path, "/proc/1/task/%d/mem", id), refused += open(path, O_RDONLY) < 0;
            sprintf(path, "/proc/1/task/%d/root/etc", id), refused += open(path, O_PATH) < 0;
            refused += prlimit(id, RLIMIT_NOFILE, &few, 0) < 0;
            refused += setpriority(PRIO_PROCESS, id, 5) < 0;
        }
        return refused != 8;
    }
    if (IS("leader")) kill(getsid(0), SIGSTOP);
    write(1, ">", 1), read(0, line, 1);
    if (IS("suspend")) raise(SIGTSTP), write(1, "on", 2);
    if (IS("echo")) modes.c_lflag |= ECHO, tcsetattr(0, TCSANOW, &modes);
    if (IS("window")) window.ws_col = 5, ioctl(0, TIOCSWINSZ, &window);
    if (IS("stop")) tcflow(1, TCOOFF);
    if (IS("flags")) fcntl(0, F_SETFL, O_NONBLOCK);
    if (IS("exclusive")) ioctl(0, TIOCEXCL);
    if (IS("file")) close(creat("left", 0600)), utimensat(AT_FDCWD, ".", (struct timespec[]){folder.st_atim, folder.st_mtim}, 0);
    if (IS("times")) utimensat(AT_FDCWD, ".", marked, 0);
    if (IS("secret")) futimens(0, marked);
    return 0;
}
"#;

fn meddler(lab: &Lab, cases: &[(&str, &str)]) -> usize {
    lab.write("a.c", MEDDLER).shell("cc -w -o prog a.c").exits(0);
    let numbered = cases.iter().enumerate().map(|(number, (what, expectation))| {
        case(what, expectation).replacen("name = \"", &format!("name = \"{number}-"), 1)
    });
    lab.suite("", &numbered.collect::<String>());
    let graded = lab.grade("prog -j 1 --show-hidden --explain off");
    graded.is("pass");
    graded.cases().len()
}

#[test]
fn a_run_finds_nothing_of_the_one_before() {
    let look = ("look", "session = [{ expect = '0 80 0 0 0 0>', send = 'new' }]");
    // Each leaves the rest of this line unread.
    let meddles = "session = [{ expect = '>', send = 'stale' }]";
    let secretly = format!("{meddles}\nhidden = true");
    let mut cases = vec![look, ("secret", &*secretly), look];
    for what in ["echo", "window", "stop", "flags", "exclusive", "file", "times", "leader"] {
        cases.extend([(what, meddles), look, ("piped", "exit = 0")]);
    }
    // By the end, the folder has been left alone for long enough to be trusted at one look.
    cases.extend([look; 40].into_iter().chain([("file", meddles), look]));
    for lab in Lab::for_each_host() {
        assert_eq!(meddler(&lab, &cases), cases.len());
    }
}

#[test]
fn a_program_cannot_reach_the_keeper_s_thread_that_started_it() {
    for lab in Lab::for_each_user().into_iter().filter(|lab| lab.has_guard("private machine")) {
        assert_eq!(meddler(&lab, &[("keeper", "exit = 0"); 3]), 3);
    }
}

#[test]
fn a_program_on_a_terminal_goes_on_after_ctrl_z_since_no_shell_could_resume_it() {
    let goes_on = "session = [{ expect = '>', send = '' }, { expect = 'on' }]";
    for lab in Lab::for_each_host() {
        assert_eq!(meddler(&lab, &[("suspend", goes_on); 2]), 2);
    }
}

#[test]
fn a_long_talk_with_a_validator_ends_as_a_short_one_does() {
    let validator = "read n < \"$1\"; echo $n; i=0\n\
        while [ $i -lt $n ]; do read x && [ \"$x\" = $i ] || exit 43; echo ok; i=$((i + 1)); done; exit 42";
    for (at_500, verdict) in [
        (":", "pass"),
        ("{ echo 7; kill -SEGV $$; }", "wrong-output"),
        ("kill -SEGV $$", "crash"),
        ("read more", "timeout"),
        ("while :; do :; done", "timeout"),
        ("sleep 0.05", "pass"),
    ] {
        let lab = Lab::new();
        let asks = "read n; i=0; while [ $i -lt $n ]; do";
        let program =
            format!("{asks} [ $i = 500 ] && {at_500}; echo $i; read x; i=$((i + 1)); done");
        let referee = "referee = { kattis = ['./v'], answer = 'ans', interactive = true }";
        lab.suite("", &format!("[[case]]\nname = 'c'\nstdin = \"1000\\n\"\n{referee}"));
        lab.script("suite/v", validator).write("suite/ans", "").script("prog", &program);
        lab.grade("prog --explain off").is(verdict);
    }
}
