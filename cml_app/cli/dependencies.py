"""`cml-explorer dependencies`."""

from typing import Annotated

import typer

from cml_app.cli import inputs, output

_HEADINGS = {
    "a": "Label",
    "b": "Other label",
    "both": "Both",
    "phi": "Marginal",
    "phi_q": "q",
    "residual": "Conditional",
    "residual_q": "Conditional q",
    "verdict": "Verdict",
}
_SHOWN_IN_A_TABLE = 50


def dependencies(
    file: inputs.File,
    labels: inputs.Labels = None,
    tags: inputs.Tags = None,
    fdr: Annotated[float, typer.Option(help="The false discovery rate.")] = 0.05,
    learner: Annotated[
        str, typer.Option(help="Model of the features: logistic, rbf or forest.")
    ] = "logistic",
    top: Annotated[
        int | None,
        typer.Option(min=0, help="The strongest pairs to list; 0 is all. A table lists 50, JSON all."),
    ] = None,
    rows: Annotated[int | None, typer.Option(min=2, help="Use a random sample of this many rows.")] = None,
    seed: inputs.Seed = 0,
    download: inputs.Download = False,
    json: inputs.Json = False,
) -> None:
    """Test each pair of labels for dependence, with and without the features."""
    from cml_core import progress
    from cml_core.inspection._dependencies import dependencies as analyse, words

    data = inputs.load(file, labels, tags, download)
    data = data if rows is None else data.subsample(rows, seed)
    with output.progress_bar("Testing pairs") as advance, progress.watch(advance):
        result = analyse(data, model=learner, level=fdr, random_state=seed)

    most = (None if json else _SHOWN_IN_A_TABLE) if top is None else top or None
    pairs, rules = result.frame().iloc[:most], result.rules()
    if json:
        output.print_json({"rows": result.n_rows, "fdr": fdr, "pairs": pairs, "rules": rules})
        return
    print(result.summary(), end="\n\n")
    cut = f": the strongest {len(pairs):,} (--top 0 lists all)" if len(pairs) < len(result.pairs) else ""
    output.print_table(pairs[list(_HEADINGS)].rename(columns=_HEADINGS), f"Pairs{cut}", decimals=3)
    if len(rules):
        cut = f": the surest {most:,} of {len(rules):,}" if most and most < len(rules) else ""
        output.print_table(rules.iloc[:most], f"Implications and exclusions{cut}", decimals=3)
    print(words.CAVEAT)
