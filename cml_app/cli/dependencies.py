"""`cml-explorer dependencies`."""

from typing import Annotated

import typer

from cml_app.cli import inputs, output

_PAIR_HEADINGS = {
    "a": "Label",
    "b": "Other label",
    "why": "Why",
    "both": "Both",
    "phi": "Marginal",
    "phi_q": "q",
    "residual": "Conditional",
    "residual_q": "Conditional q",
    "partial": "Direct",
    "partial_q": "Direct q",
}
_SHOWN_IN_A_TABLE = 50


@inputs.reads_files
def dependencies(
    file: inputs.File,
    fdr: Annotated[float, typer.Option(help="The false discovery rate.")] = 0.05,
    learner: Annotated[
        str, typer.Option(help="Model of the features: logistic, rbf or forest.")
    ] = "logistic",
    keep_counts: Annotated[
        bool | None,
        typer.Option(help="Allow for the number of labels in a row. By default, if that makes pairs repel."),
    ] = None,
    pair: Annotated[
        tuple[str, str] | None, typer.Option(metavar="A B", help="Explain these two labels in full.")
    ] = None,
    top: Annotated[
        int | None,
        typer.Option(min=0, help="The strongest pairs to list; 0 is all. A table lists 50, JSON all."),
    ] = None,
    rows: Annotated[int | None, typer.Option(min=2, help="Use a random sample of this many rows.")] = None,
    seed: inputs.Seed = 0,
    json: inputs.Json = False,
    *,
    reading: inputs.Reading,
) -> None:
    """Say which labels go together, and give a reason for each pair."""
    from cml_core import inspection, progress
    from cml_core.inspection._dependencies import words
    from cml_core.inspection._dependencies.features import positions

    data = reading.load(file)
    data = data if rows is None else data.subsample(rows, seed)
    positions(list(data.labels.columns), pair or ())  # a mistyped name is refused before the work
    inputs.note_quality(data)
    with output.progress_bar("Testing pairs") as advance, progress.watch(advance):
        result = inspection.dependencies(
            data, model=learner, keep_counts=keep_counts, level=fdr, random_state=seed
        )

    most = (None if json else _SHOWN_IN_A_TABLE) if top is None else top or None
    chosen = result.pair(*pair) if pair else None
    pairs = result.frame().loc[[chosen.place]] if chosen else result.frame().iloc[:most]
    rules = result.rules()
    if json:
        content = {"rows": result.n_rows, "fdr": fdr, "keep_counts": result.keeps_counts}
        output.print_json(content | {"pairs": pairs, "rules": rules, "labels": result.labels()})
        return
    if chosen:
        output.print_text(chosen.summary(), words.ADVICE[chosen.reason])
        output.print_table(chosen.frame().reset_index(), "Rows with both, beyond those expected", decimals=3)
        output.print_text(f"With both. {chosen.rows().sentence}", words.CAVEAT)
        return
    output.print_text(result.summary(), *words.group_lines(result))
    cut = f": the strongest {len(pairs):,} (--top 0 lists all)" if len(pairs) < len(result.ends) else ""
    output.print_table(pairs[list(_PAIR_HEADINGS)].rename(columns=_PAIR_HEADINGS), f"Pairs{cut}", decimals=3)
    if len(rules):
        cut = f": the surest {most:,} of {len(rules):,}" if most and most < len(rules) else ""
        output.print_table(rules.iloc[:most], f"Implications and exclusions{cut}", decimals=3)
    labels = result.labels()[["label", "rows", "chief_features"]].rename(columns=words.LABEL_HEADINGS)
    output.print_table(labels, "Each label's chief features")
    output.print_text(words.CAVEAT)
