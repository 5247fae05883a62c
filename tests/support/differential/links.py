"""Runs random builds with the plain tools and then under cuweld, and checks the results against the manual."""

import os
import random
import re
import shutil
import sys
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from . import observe
from .builds import REGISTER_LIMIT, make_up
from .pool import CASES
from .tools import Fault, Rejected, expect_same, run, spelled, weld

# The codes of all the messages that cuweld may give for a link that it leaves alone.
ALLOWED = {"calls-may-cross", "variable-copies", "dead-callback"}
# cuweld hides the modules of cudadevrt and of `nvcc -r` itself, so that they take no call from another library.
HIDDEN = re.compile("cuda_device_runtime|_partly_o$")
PLAIN = Path("plain")  # The folder that keeps what the plain tools made


@dataclass
class Trial:
    options: list
    sees_steps: bool  # Otherwise cuweld stands only in front of each file's last link
    launcher: list

    def __str__(self):
        steps = "every step" if self.sees_steps else "each file's last step"
        return f"`{spelled(['cuweld', *self.options, *self.launcher])}` before {steps}"


def afresh(step, start):
    Path(step.output).unlink(missing_ok=True)
    return start(*step.words), Path(step.output).read_bytes()


def check_codes(step, said):
    texts = [message["message"] for message in said.messages]
    if set(said.codes) - ALLOWED or len(set(texts)) < len(texts):
        raise Fault(f"of {step.output}, which works, cuweld says {said.messages}")


def check_left_alone(step, plain, said, tally):
    """Checks that a step gave the plain build's result, or else what the plain tools make of its own inputs."""

    def result(said, data):
        return said.output, said.errors, None if step.kind == "library" else data

    check_codes(step, said)
    data = Path(step.output).read_bytes()
    ours, wanted = result(said, data), result(plain, (PLAIN / step.output).read_bytes())
    if ours != wanted:
        wanted, again = result(*afresh(step, run)), result(*afresh(step, run))
        Path(step.output).write_bytes(data)
        if wanted != again:
            tally["steps whose plain runs disagree"] += 1
            return
    expect_same(f"the messages of {step.output} differ", wanted[:2], ours[:2])
    if wanted != ours:
        raise Fault(f"the bytes of {step.output} differ")
    tally["steps compared"] += 1


def check_library(name):
    if observe.images(PLAIN / name) != observe.images(name):
        raise Fault(f"the images of {name} differ")
    lost = observe.exports(PLAIN / name) - observe.exports(name)
    expect_same(f"{name} has lost exports", [], [symbol for symbol in lost if not HIDDEN.search(symbol)])
    if ".note.cuweld" not in observe.sections(name):
        raise Fault(f"{name} has no record")


def check_choices(file, trial):
    """Checks that a link which cuweld made kept the build's options. Its images are checked when it runs."""
    name = file.name
    is_kept = file.has_loose_step and not trial.sees_steps
    if not is_kept and not any(b"cuweld" in section.encode() for section in observe.sections(name)):
        raise Fault(f"cuweld did not make the device link of {name}")
    if file.hides_options and not trial.sees_steps:
        return
    plain, ours = observe.registers(PLAIN / name), observe.registers(name)
    expect_same(f"the kernels of {name} differ", sorted(plain), sorted(ours))
    for (kernel, gpu), count in ours.items():
        case = next((case for case in CASES if f"kernel_{case.name}" in kernel), None)
        if case and case.name in file.limited and count > REGISTER_LIMIT:
            raise Fault(f"{kernel} in {name} has {count} registers, past its link's limit")
        # -O and LTO make new code. nvlink's LTO depends even on the objects that it passes over.
        if "-O" not in trial.options and not (case and case.code == "lto"):
            expect_same(f"the registers of {kernel} in {name} differ", plain[kernel, gpu], count)
    expect_same(f"division in {name} differs", observe.divides_precisely(PLAIN / name), observe.divides_precisely(name))


def check_file(file, trial, plain_said, tally):
    is_remade = bool(trial.options)
    for step in file.steps:
        if not trial.sees_steps and step.kind in ("pack", "device"):
            shutil.copy(PLAIN / step.output, step.output)
            continue
        said, _ = afresh(step, lambda *words: weld(*trial.options, *trial.launcher, *words))
        # An LTO link that cuweld did not see may differ from its own by an option, and is then replaced.
        if file.hides_options and not trial.sees_steps and "link-mended" in said.codes:
            is_remade = True
        elif not trial.options:
            check_left_alone(step, plain_said[step.output], said, tally)
        elif "link-mended" in said.codes:
            raise Fault(f"{step.output} works, and cuweld says {said.messages}")
    ours = observe.outside(file.name)
    for what, plain in observe.outside(PLAIN / file.name).items():
        expect_same(f"{file.name} differs in its {what}", plain, ours[what])
    if is_remade:
        check_choices(file, trial)
    elif file.name.endswith(".so"):
        check_library(file.name)


def check_behaviour(plain, ours):
    expect_same("the program ends differently", plain.outcome, ours.outcome)
    expect_same("constructors, destructors or unloading differ", plain.events, ours.events)
    expect_same("the GPUs of a kernel or variable differ", plain.gpus, ours.gpus)
    # cuweld may split an image whose files have different GPUs, but must not copy a variable or join two images.
    expect_same(
        "the copies differ", *(Counter(name for names in each.images for name in names) for each in (plain, ours))
    )
    if not all(any(image <= whole for whole in plain.images) for image in ours.images):
        raise Fault(f"images are joined\n  plain:  {plain.images}\n  cuweld: {ours.images}")
    # A destructor that could launch a kernel must still be able to.
    expect_same("other images are unregistered", *([name for name, _ in each.unloads] for each in (plain, ours)))
    if any(when < plain_when for (_, plain_when), (_, when) in zip(plain.unloads, ours.unloads)):
        raise Fault(f"an image is unregistered earlier\n  plain:  {plain.unloads}\n  cuweld: {ours.unloads}")


def one_build(seed, tally):
    dice = random.Random(seed)
    build = make_up(dice)
    steps = [step for file in build.files for step in file.steps]
    Path("build.sh").write_text("".join(f"{spelled(words)}\n" for words in [*(s.words for s in steps), build.command]))
    PLAIN.mkdir()
    plain_said = {}
    for step in steps:
        plain_said[step.output] = run(*step.words)
        shutil.copy(step.output, PLAIN)
    plain = observe.behaviour(build.command)
    if plain.outcome != (0, "", "", []) or not all(gpus for _, gpus in plain.gpus):
        raise Rejected(plain)

    # Where cuweld makes the link it takes cudadevrt's object, with its variables and its notes.
    is_comparable = not any(file.hides_runtime for file in build.files)
    for number, options in enumerate([[], *[dice.choice([["--relink"], ["-O"]])] * is_comparable]):
        trial = Trial(options, dice.random() < 0.5, dice.choice([[], ["env"]]))
        os.environ["CUWELD_CACHE_DIR"] = str(Path(f"cache-{number}").resolve())
        try:
            for file in build.files:
                check_file(file, trial, plain_said, tally)
            check_behaviour(plain, observe.behaviour(build.command))
        except Fault as fault:
            tally["faults"] += 1
            print(f"Seed {seed}, with {trial}: {fault}\n{Path('build.sh').read_text()}", flush=True)


def main(seed, rounds):
    """Runs each round with a seed of its own, so that it can be repeated alone. A faulty round's folder stays."""
    tally, top = Counter(), Path.cwd()
    for each in range(seed, seed + rounds):
        folder, faults = top / f"seed-{each}", tally["faults"]
        folder.mkdir()
        os.chdir(folder)
        try:
            one_build(each, tally)
        except Rejected as reason:
            tally["builds that the plain tools reject"] += 1
            print(f"Seed {each} does not work with the plain tools: {reason}", flush=True)
        os.chdir(top)
        if tally["faults"] == faults:
            shutil.rmtree(folder)
    print(dict(tally))
    assert tally["builds that the plain tools reject"] <= rounds // 10, "too few builds work"
    assert tally["steps compared"] >= tally["steps whose plain runs disagree"], "too little was compared"
    sys.exit(tally["faults"] > 0)
