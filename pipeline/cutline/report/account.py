"""All that is told of a new version, on its page in the registry and in its report."""

from dataclasses import dataclass

from cutline.decision.performance import Performance
from cutline.report import markdown, words
from cutline.runtime.model import Model


@dataclass(frozen=True)
class Account:
    name: str
    target: str
    model: Model
    performance: Performance
    origin: str  # where the model came from, in Markdown
    notes: list[str]
    findings: list[str]  # about the data and the model, whatever the rule

    @property
    def warnings(self) -> list[str]:
        return self.findings + words.doubts(self.performance)

    def version_description(self, report_page: str) -> str:
        goal = markdown.escaped(self.performance.objective.goal)
        opening = f"Tuned for {goal}. {self.origin} {markdown.link('Report', report_page)}"
        decision = markdown.decision(self.performance, self.warnings)
        return markdown.description({}, opening, decision, "**Data**", markdown.bullets(self.notes))
