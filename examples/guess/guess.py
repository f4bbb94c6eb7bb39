"""The reference: a binary search."""

import sys


def main() -> None:
    least, most = 1, int(sys.argv[1])
    while (reply := input(f"{(guess := (least + most) // 2)}\n")) != "correct":
        least, most = (guess + 1, most) if reply == "higher" else (least, guess - 1)


main()
