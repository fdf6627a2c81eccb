"""Feeds damaged text to the parsers and evaluators that karplint has of its own, and reports each crash or hang.

python tools/fuzz.py [TARGET...] [--seconds N | --count N] [--seed N]
"""

import argparse
import itertools
import os
import random
import signal
import tempfile
import time
import traceback
from contextlib import chdir

from generated.fuzz_targets import TARGETS, Target

_HANG_SECONDS = 10
_LONGEST_TEXT = 100_000
_FRAGMENTS = (
    *"{}[]()<>\"'`:,.-+*/\\|&!?#%$@=~^; \t\n\r\0",
    *("${", "%{", "{{", "}}", "\n---\n", "\n  ", "\r\n", "- ", ": ", "<<", "&a ", "*a", "null", "é", "\U0001f600", "²"),
    *("0", "-1", "1e999", "9" * 30, "\\u", "\\ud800", "\ufeff", "\x85"),
)


class Hang(BaseException):
    pass


def damaged(dice: random.Random, seeds: list[str]) -> str:
    text = dice.choice(seeds)
    for _ in range(dice.choice((1, 1, 2, 3, 6))):
        start = dice.randint(0, len(text))
        end, other = start + dice.choice((0, 1, 1, 2, 5, 20)), dice.choice(seeds)
        at = dice.randint(0, len(other))
        pieces = ["", dice.choice(_FRAGMENTS), dice.choice(_FRAGMENTS), other[at : at + dice.randint(1, 40)]]
        piece = dice.choice([*pieces, text[start:end] * 2])
        # A long run of one piece shows what takes more than linear time, or recurses too deeply.
        text = text[:start] + piece * (dice.choice((40, 3000)) if dice.random() < 0.01 else 1) + text[end:]
    return text[:_LONGEST_TEXT]


def faults_of(target: Target, seed: int, seconds: float, count: int | None) -> tuple[int, dict[str, str]]:
    """How many texts were tried, and the shortest for each place that failed."""
    faults: dict[str, str] = {}
    seeds, deadline = target.seeds(), time.monotonic() + seconds
    for tried in itertools.count():
        if tried == count or (count is None and time.monotonic() > deadline):
            break
        dice = random.Random(f"{seed}-{tried}")
        text = damaged(dice, seeds)
        signal.alarm(_HANG_SECONDS)
        try:
            target.read(text, dice)
        except (Exception, Hang) as error:
            frame = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename != __file__][-1]
            place = f"{type(error).__name__} at {os.path.basename(frame.filename)}:{frame.lineno}"
            faults[place] = min(faults.get(place, text), text, key=len)
        finally:
            signal.alarm(0)
    return tried, faults


def _give_up(*_arguments: object) -> None:
    raise Hang


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*", help=", ".join(TARGETS))
    parser.add_argument("--seconds", type=float, default=600, help="for each target")
    parser.add_argument("--count", type=int, help="the number of texts for each target, in place of a time")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    signal.signal(signal.SIGALRM, _give_up)
    has_failed = False
    for name in options.targets or TARGETS:
        with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
            tried, faults = faults_of(TARGETS[name], options.seed, options.seconds, options.count)
        print(f"{name}: {tried} texts, {len(faults)} faults", flush=True)
        for place, text in faults.items():
            print(f"  {place}: {text!a}", flush=True)
        has_failed |= bool(faults)
    raise SystemExit(int(has_failed))


if __name__ == "__main__":
    main()
