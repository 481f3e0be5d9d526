"""`cml-explorer report`"""

from pathlib import Path
from typing import Annotated

import typer

from cml_app.cli import inputs, results, running
from cml_app.cli.output import check_destination, note, progress_bar
from cml_core import progress
from cml_core.errors import SettingError
from cml_core.files import write_atomically


@inputs.reads_files
def report(
    file: inputs.File,
    output: Annotated[Path, typer.Option(dir_okay=False, help="The HTML file to write.")] = Path(
        "report.html"
    ),
    saved: Annotated[
        Path | None,
        typer.Option("--comparison", metavar="FILE.json", help="Use this saved comparison of the same data."),
    ] = None,
    methods: running.Methods = None,
    metrics: results.Metrics = None,
    seed: inputs.Seed = 0,
    jobs: running.Jobs = None,
    *,
    reading: inputs.Reading,
) -> None:
    """Write an HTML report of the data, its dependencies and a comparison.

    The comparison is by 5-fold cross-validation. For another protocol, save one with `compare --save`.
    """
    from cml_core.evaluation import Protocol, load_comparison
    from cml_core.export import html_report
    from cml_core.inspection import dependencies

    if saved and methods:
        raise SettingError("Give --comparison or --methods, not both.")
    check_destination(output, [file, saved, reading.labels])
    shown = results.chosen_metrics(metrics)
    data = reading.load(file)
    inputs.note_quality(data)
    if saved:
        comparison = load_comparison(saved)
        if all(study.digest != data.digest for study in comparison.studies):
            raise SettingError(f"{saved} compares methods on other data or other labels than {file}.")
    else:
        experiment = running.plan([data], running.chosen_methods(methods), Protocol(seed=seed))
        comparison = running.run(experiment, jobs, None, None)
    dependence = None
    if data.labels.shape[1] > 1:
        with progress_bar("Testing pairs") as advance, progress.watch(advance):
            dependence = dependencies(data, random_state=seed)
    write_atomically(output, html_report(data, dependence, comparison, shown))
    note(f"Wrote {output}.")
