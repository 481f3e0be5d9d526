"""How Predict turns scores into labels. The page and a saved workspace keep this in the same settings."""

from collections.abc import Mapping
from enum import StrEnum

from cml_core.evaluation import MethodSpec

RULE_KEY = "predict.decisions"
PERCENT_KEY = "predict.precision"
PERCENTS = (50, 55, 60, 65, 70, 75, 80, 85, 90, 95, 98, 99)
USUAL_PERCENT = 80


class Rule(StrEnum):
    BALANCED = "balanced"
    PROMISED = "promised"
    OWN = "own"


def read_rule(settings: Mapping[str, str], spec: MethodSpec) -> tuple[Rule, float | None]:
    """Read the rule, and the precision if one is promised. A value that no control could set is ignored."""
    usual = Rule.OWN if spec.has_own_rule else Rule.BALANCED
    rule = next((each for each in Rule if each == settings.get(RULE_KEY)), usual)
    percent = next((each for each in PERCENTS if str(each) == settings.get(PERCENT_KEY)), USUAL_PERCENT)
    return rule, percent / 100 if rule == Rule.PROMISED else None
