"""Joins the commits on a branch with what the journal says of them, and puts the riskiest first."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

from ralphkit.events import ProofFound, Survivor
from ralphkit.journal.landing_records import RISKS, LandingRecord, LandingRecords
from ralphkit.project.plan.item import Item
from ralphkit.project.plan.plan import Plan
from ralphkit.project.trailers import SUBJECT_WIDTH, Landing, landings, undone_commits
from ralphkit.system.git.repository import Repository
from ralphkit.text import listing, one_line

_LABELS = {**RISKS, "elsewhere": "built elsewhere"}
_RANKS = {kind: rank for rank, kind in enumerate(_LABELS)}
_ELSEWHERE = "It was built in another checkout, so its proof and the remarks on it are not known here."


@dataclass(frozen=True)
class Risk:
    """Gives one reason to read a change with care."""

    kind: str
    text: str

    @property
    def label(self) -> str:
        return _LABELS[self.kind]


@dataclass(frozen=True)
class LandedChange:
    """Describes one commit that the runner has made."""

    commit: str
    record: LandingRecord | None
    # There is one for each of its items, in their order. A commit of `loop` has none.
    landings: list[Landing] = field(default_factory=list)

    @property
    def key(self) -> str:
        """Return a name for the change that outlasts a rebase."""
        return self.record.commit if self.record else self.commit

    @property
    def ids(self) -> list[str]:
        return [each.item for each in self.landings]

    @property
    def title(self) -> str:
        return "; ".join(each.title for each in self.landings or filter(None, [self.record]))

    @property
    def proof(self) -> ProofFound | None:
        return self.record.proof if self.record else None

    @cached_property
    def survivors(self) -> list[Survivor]:
        """Return the mutants that its tests have missed, in the order of their files and lines."""
        return sorted(self.proof.survivors if self.proof else [], key=lambda each: (each.path, each.line))

    def items_in(self, plan: Plan) -> list[Item]:
        """Return those of its items that a plan still has. The title must fit, since an id can go to other work."""
        found = ((plan.by_id.get(each.item), each.title) for each in self.landings)
        return [item for item, title in found if item and one_line(item.title, SUBJECT_WIDTH) == title]

    @cached_property
    def risks(self) -> list[Risk]:
        """Return the change's risks, the greatest first."""
        if self.record:
            found = [Risk(remark.kind, remark.text) for remark in self.record.remarks]
            found += _gaps_in(self.proof) if self.proof else []
        else:
            grants = [grant for each in self.landings[:1] for grant in each.rewrites]
            found = [Risk("rewritten", f"It was allowed to rewrite {listing(grants)}")] * bool(grants)
            found.append(Risk("elsewhere", _ELSEWHERE))
        return sorted(dict.fromkeys(found), key=lambda risk: _RANKS[risk.kind])

    @property
    def labels(self) -> list[str]:
        return list(dict.fromkeys(risk.label for risk in self.risks))


def _gaps_in(proof: ProofFound) -> list[Risk]:
    """Return a risk if a part of the proof could not be tried, and no remark says so."""
    if proof.obstacle:
        return [Risk("unchecked", "No proof could be tried.")]
    has_a_result = proof.died or proof.survivors or proof.objection or proof.doubt
    return [] if has_a_result else [Risk("unchecked", "No mutant was tried, so weak tests would not have shown.")]


def changes_of(found: Iterable[Landing], records: LandingRecords) -> list[LandedChange]:
    """Return a change for each commit among landings that are listed the latest first, without the reverted ones."""
    by_commit: dict[str, list[Landing]] = {}
    for landing in reversed([each for each in found if not each.is_reverted]):
        by_commit.setdefault(landing.commit, []).append(landing)
    return [LandedChange(commit, records.record_of(own[0]), own) for commit, own in by_commit.items()]


def riskiest_first(changes: Iterable[LandedChange]) -> list[LandedChange]:
    """Sort by the greatest risk, then by the next one, and so on. Changes of equal risk keep their order."""
    return sorted(changes, key=lambda change: [*(_RANKS[risk.kind] for risk in change.risks), len(_RANKS)])


def reverted_commits(repository: Repository, records: LandingRecords) -> set[str]:
    """Return the commits that have been undone on this branch, also by the hashes that they had before a rebase."""
    if not repository.has_object("HEAD"):
        return set()
    undone = undone_commits(repository, "HEAD")
    # A rebase leaves a revert's message with the old hash, while its trailer still names the item.
    reverted = [each for each in landings(repository, None) if each.is_reverted or each.commit in undone]
    as_landed = filter(None, map(records.record_of, reverted))
    return undone | {each.commit for each in reverted} | {record.commit for record in as_landed}
