"""Finds what a release gave and today's code no longer gives. Additions are no loss."""

import json

_KINDS = {str: "<text>", int: "<number>", float: "<number>"}


def loosened(value, keys, is_loose=False):
    """Keeps only the kind of the texts and numbers under these keys, which hold wording, times and the like."""
    if isinstance(value, dict):
        # The `time` under `limits` is a setting, and no moment.
        return {key: each if key == "limits" else loosened(each, keys, key in keys) for key, each in value.items()}
    if isinstance(value, list):
        return [loosened(each, keys, is_loose) for each in value]
    return _KINDS.get(type(value), value) if is_loose else value


def losses(then, now, exact_lists=False, at=""):
    """Returns a line for each loss. A list may grow and change its order, unless `exact_lists` is set."""
    if isinstance(then, dict) and isinstance(now, dict):
        found = [f"{at}/{key} is gone" for key in then if key not in now]
        for key in filter(now.__contains__, then):
            found += losses(then[key], now[key], exact_lists, f"{at}/{key}")
        return found
    if isinstance(then, list) and isinstance(now, list):
        if not exact_lists:
            return [line for entry in then for line in _losses_in_nearest(entry, now, at)]
        if len(then) != len(now):
            return [f"{at} had {len(then)} entries, and has {len(now)}"]
        return losses(dict(enumerate(then)), dict(enumerate(now)), exact_lists, at)
    # To Python, True is 1.
    is_equal = then == now and isinstance(then, bool) == isinstance(now, bool)
    is_of_its_kind = type(now) in _KINDS and then == _KINDS[type(now)]
    return [] if is_equal or is_of_its_kind else [f"{at} was {json.dumps(then)}, and is {json.dumps(now)}"]


def _losses_in_nearest(entry, entries, at):
    if isinstance(entry, dict) and entries:
        return min((losses(entry, each, at=f"{at}/*") for each in entries), key=len)
    return [] if any(not losses(entry, each) for each in entries) else [f"{at} has lost {json.dumps(entry)}"]
