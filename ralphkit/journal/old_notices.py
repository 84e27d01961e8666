"""Gives the notices of earlier releases the fields that say what they mean, since those had only their words."""

import re

from ralphkit.journal.records import Entry

# These are the words that stored journals have. They do not change when a notice is reworded.
_RULINGS = ("The verdict stands", "The planner's draft has", "The session named no order")
_OLD_FORMS = re.compile(r"(?:Checking|Running your hooks) again (?:with the old form of|without the change to) (.*)\.")


def with_todays_fields(event: Entry) -> Entry:
    """Return the event, with its meaning filled in if it is a notice that lacks it."""
    if event["event"] != "notice" or event["is_ruling"] or event["old_forms"]:
        return event
    old_forms = _OLD_FORMS.fullmatch(event["text"])
    return event | {"is_ruling": event["text"].startswith(_RULINGS), "old_forms": old_forms[1] if old_forms else ""}
