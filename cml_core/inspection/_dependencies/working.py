"""How one pair was tested, with its own numbers in the formulas."""

from cml_core.inspection._dependencies import words
from cml_core.inspection._dependencies.pair import Pair
from cml_core.inspection._label_models import FOLDS
from cml_core.wording import TextStyle, count


def working(pair: Pair, style: TextStyle) -> str:
    """Markdown, with LaTeX between dollars."""
    result, counts = pair.whole, pair.counts
    row, ((n00, n01), (n10, n11)) = result.frame().loc[pair.place], counts.tolist()
    totals = r"\cdot".join(map(str, [*counts.sum(axis=1), *counts.sum(axis=0)]))
    parts = [
        f"**All co-occurrence.** φ is the correlation of {' and '.join(map(style.name, pair.names))}.",
        _displayed(
            rf"\varphi = \frac{{{n11} \cdot {n00} - {n10} \cdot {n01}}}{{\sqrt{{{totals}}}}} = "
            rf"{row.phi:+z.2f}, \quad \text{{Fisher's exact test: }} q = \text{{{row.phi_q:.2g}}}"
        ),
    ]
    if result.keeps_counts:
        parts += [
            "**Given the number of labels.** The rows with both are counted in random tables with as many "
            f"labels in each row, and rows for each label: q = {row.beyond_counts_q:.2g}.",
            "**Given the features.** Take one label out of a row. A model that has not seen the row says "
            f"which label fills the gap, and so how often the two should meet: q = {row.residual_q:.2g}.",
        ]
    else:
        parts += [
            f"**Given the features.** A model that has not seen a row ({FOLDS} folds) gives each label a "
            "probability $p$. What it misses is the residual $r = y - p$.",
            _displayed(
                rf"\frac{{\sum r_a r_b}}{{\sqrt{{\sum r_a^2 \sum r_b^2}}}} = {row.residual:+z.2f} \quad "
                rf"({row.low:+z.2f} \text{{ to }} {row.high:+z.2f}), "
                rf"\quad q = \text{{{row.residual_q:.2g}}}"
            ),
        ]
    outcome = f"q = {row.partial_q:.2g}" if row.notna().partial_q else "this pair cannot be tested"
    parts += [
        "**Given the other labels.** Each label is regressed on those probabilities and on the other "
        "labels. A likelihood ratio says whether the one needs the other, and the weaker way round counts: "
        f"{outcome}.",
        f"A q-value is a p-value corrected for testing {count(len(result.ends), 'pair')}: of the pairs below "
        f"{result.level}, about {result.level:.0%} at most should be false alarms. A pair's reason is the "
        "first of these that holds.",
        "\n".join(f"- **{reason.capitalize()}.** {rule}" for reason, rule in words.RULES.items()),
    ]
    return "\n\n".join(parts)


def _displayed(formula: str) -> str:
    return f"$$\n{formula}\n$$"
