"""A hand-written grading script: pexpect with every delay turned off."""

import sys

import pexpect


def play(program: str, exchanges: int) -> None:
    child = pexpect.spawn(program, echo=False)
    child.delaybeforesend = None
    child.delayafterread = None
    child.delayafterclose = child.delayafterterminate = 0
    terminal = child.ptyproc  # type: ignore[attr-defined]
    terminal.delayafterclose = terminal.delayafterterminate = 0
    child.expect_exact(b"Number: ")
    for number in range(exchanges):
        child.sendline(str(number))
        child.expect_exact(f"{2 * number}\r\nNumber: ".encode())
    child.sendeof()
    child.expect(pexpect.EOF)
    child.close()
    if child.exitstatus != 0:
        sys.exit("the program failed")


def main() -> None:
    program, sessions, exchanges = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
    for _ in range(sessions):
        play(program, exchanges)
    print(f"{sessions} passed")


main()
