"""How to survey a model: coarse diagrams first, and finer ones while they are cheaper than running what is open."""

from contextlib import suppress

from ..kernel.errors import Undecided
from ..kernel.exhaustive import surveys
from ..kernel.exhaustive.boxes import TooWide
from ..kernel.exhaustive.diagrams import TooLarge
from ..kernel.exhaustive.models import Behaviour
from ..kernel.exhaustive.surveys import FINE, Report, Survey, Surveyor, first
from ..kernel.limits import Work

LADDER = [*((128, bits) for bits in (3, 5, 7, 10, 14, 20, 32, 64)), FINE, (2400, 2300)]


class Strategy(Surveyor):
    """It takes lengths in any order. Its choices decide how long a verdict takes, and never which it is."""

    def __init__(self, claim: Behaviour, work: Work) -> None:
        super().__init__(claim, work)
        self.rung = LADDER[0]  # the last that worked, since longer inputs seldom need less

    def examine(self, length: int) -> Report:
        return self.narrowed(length, one_failure_will_do=True).report()

    def count(self, length: int) -> int:
        return self.narrowed(length, one_failure_will_do=False).count()

    def narrowed(self, length: int, one_failure_will_do: bool) -> Survey:
        survey = Survey(self, length)
        start, cost_of_one = self.work.spent, 0
        try:
            survey.confine()
            for rung in LADDER[LADDER.index(self.rung) :]:
                if not survey.unsure or (survey.wrong and one_failure_will_do):
                    break
                # One open input shows what it costs to run them singly, and it may be the failure.
                before = self.work.spent
                with suppress(Undecided):
                    if self.fails(first(survey.unsure)) and one_failure_will_do:
                        break
                cost_of_one = max(cost_of_one, self.work.spent - before)
                size = self.size(survey.unsure)
                self.climb(survey, rung, start + size * cost_of_one // 2 if size <= surveys.ENUMERATED else None)
        except TooLarge as error:
            survey.why = str(error)
        return survey

    def climb(self, survey: Survey, rung: surveys.Rung, allowance: int | None) -> None:
        survey.inputs.forest.allowance = allowance
        try:
            survey.enclose(rung)
            self.rung = rung
        except TooWide as error:
            survey.why = str(error)
        finally:
            survey.inputs.forest.allowance = None
