"""Which items hang on which sections."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

from ralphkit.project.drift.lock import Lock, SectionRecord
from ralphkit.project.plan.item import Item, State
from ralphkit.project.plan.plan import Plan
from ralphkit.project.specs.specs import Specs, file_of


class Links:
    def __init__(self, specs: Specs, plan: Plan, lock: Lock) -> None:
        self.specs, self.plan, self.lock = specs, plan, lock
        # The sections that were planned and are gone.
        self.removed = [ref for ref in lock.sections if ref not in specs.sections and specs.concern(ref)]

    def record(self, ref: str) -> SectionRecord:
        return self.lock.sections.get(ref) or SectionRecord()

    def named_by(self, citations: Iterable[str]) -> list[str]:
        """The sections that these values of a `spec` field stand for, removed ones too."""
        refs = []
        for citation in citations:
            refs += [section.ref for section in self.specs.resolve(citation)]
            refs += [ref for name in self.specs.spellings(citation) for ref in self._removed_by_name.get(name, ())]
        return list(dict.fromkeys(refs))

    def sections_of(self, item: Item) -> list[str]:
        """With those of its sub-tasks."""
        return self.named_by(citation for each in item.walk() for citation in each.values("spec"))

    def items_of(self, ref: str) -> list[Item]:
        """Pruned ones first."""
        titles = self.lock.pruned
        pruned = [Item(titles[id], id, id, State.DONE) for id in self.record(ref).items if id in titles]
        return [*(item for item in pruned if item.id not in self.plan.by_id), *self._citing.get(ref, ())]

    def is_pending(self, ref: str) -> bool:
        return any(item.state != State.DONE for item in self._citing.get(ref, ()))

    @cached_property
    def _citing(self) -> dict[str, list[Item]]:
        citing = defaultdict(list)
        for item in self.plan.items:
            for ref in self.named_by(self.plan.inherited(item, "spec") if item.label else item.values("spec")):
                citing[ref].append(item)
        return citing

    @cached_property
    def _removed_by_name(self) -> dict[str, list[str]]:
        by_name = defaultdict(list)
        for ref in self.removed:
            for name in {ref, file_of(ref)}:
                by_name[name].append(ref)
        return by_name
