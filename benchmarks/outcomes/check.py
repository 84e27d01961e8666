"""Tries a task's hidden tests with no agent: they must fail on the project's start, and pass on its reference."""

from functools import partial

from hidden import run_hidden_tests

from ralphkit.errors import Exit


def check_task(task, settings, folder):
    """Print a line for each trial, and return the exit code."""
    folder.mkdir(parents=True, exist_ok=True)
    are_sound = []
    for number in task.rounds:
        trials = {"start": task.copy_start}
        if task.has("reference", number):
            trials["reference"] = partial(_copy_reference, task, number)
        for name, copy_to in trials.items():
            result = run_hidden_tests(task, number, settings, copy_to, folder / f"check-{number}-{name}.txt")
            are_sound.append(not result.problem and result.all_pass == (name == "reference"))
            problem = f" (the hidden tests {result.problem})" if result.problem else ""
            print(f"round {number}, {name}: {result}{problem}{'' if are_sound[-1] else ': wrong'}", flush=True)
    return Exit.DONE if all(are_sound) else Exit.ERROR


def _copy_reference(task, number, target):
    task.copy_start(target)
    task.lay_out("reference", number, target)
