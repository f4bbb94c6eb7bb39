"""Legal, but far too slow."""

import itertools

for guess in itertools.count(1):
    if input(f"{guess}\n") == "correct":
        break
