"""Checks the extension against the same count in Python."""

import sys
from array import array

import collatz  # type: ignore[import-not-found]  # It is built by setup.py


def steps_to_one(number: int) -> int:
    steps = 0
    while number != 1:
        number = 3 * number + 1 if number % 2 else number // 2
        steps += 1
    return steps


found = array("I", [0] * 5000)
collatz.fill(found)
if list(found) != [steps_to_one(i + 1) for i in range(len(found))]:
    sys.exit("the step counts are wrong")
print(f"all {len(found)} step counts are right")
