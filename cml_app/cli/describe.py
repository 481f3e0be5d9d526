"""`cml-explorer describe`."""

from typing import Annotated

import typer

from cml_app.cli import inputs, output

_SUMMARY = ("cardinality", "density", "distinct_sets", "sets_seen_once", "mean_imbalance", "max_imbalance")


@inputs.reads_files
def describe(
    file: inputs.File,
    test: Annotated[str | None, typer.Option(help="A separate test file, matched by column name.")] = None,
    as_json: inputs.Json = False,
    *,
    reading: inputs.Reading,
) -> None:
    """Size, labels, statistics and warnings."""
    from cml_core.data import check_data_quality, profile_columns
    from cml_core.inspection import label_statistics
    from cml_core.wording import count

    data = reading.load(file, test)
    profile = profile_columns(data)
    statistics = label_statistics(data.labels) if len(data.labels) else None
    warnings = [*check_data_quality(data, profile), *(statistics.warnings if statistics else ())]
    test_rows = len(data.test.labels) if data.test else 0
    if as_json:
        output.print_json(
            {
                "name": data.name,
                "rows": len(data.labels),
                "unlabelled_rows": len(data.unlabelled),
                "unknown_label_cells": int(data.labels.isna().sum(axis=None)),
                "test_rows": test_rows,
                "features": len(profile),
                "labels": data.labels.shape[1],
                "label_names": list(data.labels.columns),
                **{key: getattr(statistics, key, None) for key in _SUMMARY},
                "by_label": statistics.by_label if statistics else [],
                "columns": profile,
                "notes": data.notes,
                "warnings": [issue._asdict() for issue in warnings],
                "digest": data.digest,
            }
        )
        return

    roles = ", ".join(f"{count:,} {role}" for role, count in profile["role"].value_counts().items())
    output.print_text(
        f"{data.name}: {count(len(data.labels), 'labelled row')}, {count(len(profile), 'feature')} "
        f"({roles}), {count(data.labels.shape[1], 'label')}"
        + (f"; and {count(test_rows, 'test row')}" if test_rows else "")
    )
    if statistics:
        sets = f"{statistics.distinct_sets:,} ({statistics.sets_seen_once:,} seen once)"
        if statistics.complete_rows < statistics.rows:
            sets += f", in the {statistics.complete_rows:,} rows with every label known"
        output.print_text(
            f"Cardinality      {statistics.cardinality:.3f} labels in a row",
            f"Density          {statistics.density:.3f}",
            f"Label sets       {sets}",
            f"Imbalance ratio  mean {statistics.mean_imbalance:.2f}, largest {statistics.max_imbalance:.2f}",
        )
        output.print_table(statistics.by_label, decimals=3)
    else:
        output.print_text("Labels: " + ", ".join(data.labels.columns))
    for title, lines in (("How it was read", data.notes), ("Warnings", [each.message for each in warnings])):
        output.print_text(f"{title}:", *(f"- {line}" for line in lines or ["nothing to report"]))
