#!/usr/bin/env python3
"""Thinks of a number. Reads one JSON object a line from the grader, and answers each with one."""

import json
import os
import random
import sys

LARGEST, ALLOWED = int(sys.argv[1]), int(sys.argv[2])
SECRET = random.Random(int(os.environ["GRADER_SEED"])).randint(1, LARGEST)


def answer(**message: str) -> None:
    print(json.dumps(message), flush=True)


def main() -> None:
    found = False
    for guesses, line in enumerate(sys.stdin, start=1):
        event = json.loads(line)
        guess = event["output"].strip()
        if found and event.get("exit") == 0:
            answer(verdict="pass")
        elif found:
            answer(verdict="rule-broken", message="After a right guess, it must exit with 0.")
        elif event["state"] == "exited":
            answer(verdict="rule-broken", message="It stopped before finding the number.")
        elif not (guess.isdecimal() and len(guess) < 10 and 1 <= int(guess) <= LARGEST):
            answer(verdict="rule-broken", message=f"{guess!r} is not from 1 to {LARGEST}.")
        elif guesses > ALLOWED:
            answer(verdict="goal-missed", message=f"It needed more than {ALLOWED} guesses.")
        else:
            found = int(guess) == SECRET
            answer(send="correct" if found else "higher" if int(guess) < SECRET else "lower")


main()
