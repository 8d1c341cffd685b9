"""Run a batch's lines, and leave a contact sheet."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

from manikin.apps.batch.ledger import Ledger
from manikin.apps.batch.lines import Line
from manikin.apps.batch.workers import Runner
from manikin.apps.options import complain
from manikin.apps.orders import Order, Outcome
from manikin.apps.run import tell
from manikin.formats.gallery import Card, check_gallery, write_gallery


@dataclass
class Report:
    made: int = 0
    kept: int = 0
    failures: list[Card] = field(default_factory=list)
    results: list[tuple[float, Card]] = field(default_factory=list)

    def fail(self, place: str, error: str) -> None:
        if (card := Card(place, (), (error,))) not in self.failures:  # a bad photo fails each of its poses alike
            complain(f"{place}: {error}")
            self.failures.append(card)

    def add(self, place: str, order: Order, outcome: Outcome) -> None:
        self.results.append(
            (outcome.doubt, Card(f"{place}: {order.outputs[0].name}", order.outputs[:1], outcome.notes))
        )

    def __str__(self) -> str:
        return f"{self.made} made, {self.kept} up to date, {len(self.failures)} failed"

    def write(self, path: Path) -> None:
        ranked = sorted(self.results, key=lambda result: -result[0])
        write_gallery(path, f"{self}. The least certain come first.", [*self.failures, *(card for _, card in ranked)])


def _waves(lines: Iterable[Line], protected: Iterable[Path], report: Report) -> list[list[tuple[str, Order]]]:
    """The orders, in rounds: a line may use what an earlier one makes. None may write over another's file."""
    used = {path.resolve(): "the batch itself" for path in protected}
    wave_of: dict[Path, int] = {}
    waves: dict[int, list[tuple[str, Order]]] = {}
    for line in lines:
        if line.error:
            report.fail(line.place, line.error)
        for order in line.orders:
            inputs, outputs = ([path.resolve() for path in paths] for paths in (order.inputs, order.outputs))
            for path in inputs:
                used.setdefault(path, line.place)
            if clash := next((path for path in outputs if path in used), None):
                report.fail(
                    line.place, f"{clash.name} is already used by {used[clash]}. Choose another name for the output."
                )
                continue
            wave = 1 + max((wave_of.get(path, -1) for path in inputs), default=-1)
            used |= dict.fromkeys(outputs, line.place)
            wave_of |= dict.fromkeys(outputs, wave)
            waves.setdefault(wave, []).append((line.place, order))
    return [sorted(waves[number], key=lambda item: item[1].subject) for number in sorted(waves)]


def _parting(orders: list[Order], later: list[Order]) -> list[Order]:
    """Each with the people that it is the last to need, so that memory holds only those still to come."""
    last = {who: order for order in (*orders, *later) for who in order.people.values()}
    return [
        replace(order, done_with=frozenset(who for who in order.people.values() if last[who] is order))
        for order in orders
    ]


def run_batch(lines: Iterable[Line], runner: Runner, ledger: Ledger, sheet: Path, source: Path) -> Report:
    check_gallery(sheet)
    report = Report()
    failed: set[Path] = set()
    try:
        waves = _waves(lines, [source, sheet, ledger.path], report)
        while waves:
            wave, todo = waves.pop(0), []
            for place, order in wave:
                if stale := failed.intersection(path.resolve() for path in order.inputs):
                    report.fail(place, f"It needs {stale.pop().name}, which could not be made.")
                    failed.update(path.resolve() for path in order.outputs)
                elif outcome := ledger.finished(order):
                    report.kept += 1
                    report.add(place, order, outcome)
                else:
                    todo.append((place, order))
            orders = _parting([order for _, order in todo], [order for later in waves for _, order in later])
            for (place, _), (order, outcome) in zip(todo, runner(orders), strict=True):
                if outcome.error:
                    report.fail(place, outcome.error)
                    failed.update(path.resolve() for path in order.outputs)
                    continue
                ledger.record(order, outcome)
                tell(order, outcome)
                report.made += 1
                report.add(place, order, outcome)
    finally:
        report.write(sheet)
    return report
