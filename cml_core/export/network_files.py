"""The label network as files to take away: the figure, the links, the graph and a methods paragraph."""

import io
import zipfile
from collections.abc import Sequence

import networkx as nx
import numpy as np

from cml_core._version import __version__
from cml_core.data import FEATURE_ROLES, column_roles
from cml_core.export.latex import document_part
from cml_core.export.svg import to_svg
from cml_core.export.tables import Cell, ResultTable, TableFormat, table_bytes
from cml_core.inspection._dependencies import words
from cml_core.inspection._dependencies.result import Dependence
from cml_core.inspection._dependencies.segmented import SegmentedDependence
from cml_core.network import Step
from cml_core.network.regressions import MOST_PARTNERS
from cml_core.wording import count, listing

FILE_NAMES = (
    "network.svg",
    "links.csv",
    "pairs.csv",
    "hidden-causes.csv",
    "differences.csv",
    "links.tex",
    "network.graphml",
    "methods.txt",
)
_MOST_COVARIATES_NAMED = 20
_REFERENCES = """References

Benjamini, Y. and Hochberg, Y. (1995). Controlling the false discovery rate: a practical and powerful approach
to multiple testing. Journal of the Royal Statistical Society B 57, 289-300.

Chen, Y., Li, X., Liu, J. and Ying, Z. (2018). Robust measurement via a fused latent and graphical item
response theory model. Psychometrika 83, 538-562.

Efron, B. (2004). Large-scale simultaneous hypothesis testing: the choice of a null hypothesis. Journal of the
American Statistical Association 99, 96-104.

Zhang, Y. and Schneider, J. (2012). A composite likelihood view for multi-label classification. AISTATS.
"""


def files_of_network(result: Dependence, around: Sequence[str] = ()) -> dict[str, bytes]:
    """Write each file, by its name. With `around`, the figure has only those labels and their neighbours."""
    tables = {"links.csv": result.links(), "pairs.csv": result.frame()}
    if result.causes():
        tables["hidden-causes.csv"] = result.hidden_causes().reset_index()
    if isinstance(result, SegmentedDependence):
        tables["differences.csv"] = result.differences()
    return {
        "network.svg": to_svg(result.plot(around=around)).encode(),
        **{name: table_bytes(table, TableFormat.CSV) for name, table in tables.items()},
        "links.tex": document_part([_links_table(result)]).encode(),
        "network.graphml": _graphml(result),
        "methods.txt": f"{methods_paragraph(result)}\n\n{_REFERENCES}".encode(),
    }


def network_archive(result: Dependence) -> bytes:
    """Pack `network_files` into one ZIP file."""
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, file in files_of_network(result).items():
            archive.writestr(name, file)
    return content.getvalue()


def methods_paragraph(result: Dependence) -> str:
    """Describe this very fit, for a paper's methods section."""
    data = result.data
    analysis = result.findings.analysis
    roles = column_roles(analysis.features)
    covariates = [str(name) for name, role in roles.items() if role in FEATURE_ROLES]
    terms = [f"the other {count(len(result.names) - 1, 'label')}"]
    if analysis.keeps_counts:
        terms.append("the number of other labels in the row")
    sentences = [
        f"We estimated a network of {len(result.names):,} binary labels from "
        f"{count(len(data.labels), 'row')} with CML Explorer {__version__}.",
        f"Each label was modelled by a penalised logistic regression on {listing(terms)} (the full "
        "conditional likelihood; Zhang and Schneider, 2012), and the two estimates of "
        "each pair's odds ratio were pooled.",
    ]
    if analysis.encoded is not None:
        chosen = analysis.regressions.terms
        how = "through out-of-fold predictions of the labels" if chosen.are_predictions else "as linear terms"
        sentences.append(
            f"The regressions adjusted for {listing(covariates, _MOST_COVARIATES_NAMED)}, {how}, with "
            f"{count(chosen.n_curves, 'further term')} for curves and interactions chosen from the data."
        )
    if result.n_rare_labels:
        sentences.append(f"We left out {count(result.n_rare_labels, 'rarer label')}.")
    if len(result.names) > MOST_PARTNERS + 1:
        sentences.append(
            f"Each regression fitted the {MOST_PARTNERS} most related labels, and scored the rest."
        )
    if unknown := np.isnan(analysis.labels).sum():
        sentences.append(
            f"Unknown labels ({count(unknown, 'cell')}) were left out as outcomes, and replaced by their "
            "expected values as predictors."
        )
    if analysis.rows.groups is not None:
        n_groups = len(np.unique(analysis.rows.groups))
        sentences.append(f"Standard errors allowed for clustering of the rows in {count(n_groups, 'group')}.")
    if analysis.rows.is_weighted:
        sentences.append("Rows were weighted, and standard errors allowed for the weights.")
    sentences.append(
        "The log odds ratios were split into a low-rank part, for latent factors, and sparse direct "
        f"links (after Chen et al., 2018). This gave {count(len(result.causes()), 'latent factor')} and "
        f"{count(len(result.links()), 'direct link')} among {count(len(result.findings.ends), 'pair')}, at a "
        f"false discovery rate of {100 * result.findings.level:g}% (Benjamini and Hochberg, 1995). Intervals "
        "are 95%, and are not corrected for selection."
    )
    if spread := analysis.network.split.background:
        sentences.append(
            "Links were tested against an empirical null (Efron, 2004), in which the log odds ratios of "
            f"unlinked pairs had a standard deviation of {spread:.2f} beyond their errors."
        )
    if isinstance(result, SegmentedDependence):
        sentences.append(
            f"The network was fitted again in each segment of {result.by} "
            f"({listing(list(result.segments))}), and odds ratios were compared by Cochran's Q at the same "
            "false discovery rate."
        )
    return " ".join(sentences)


def _links_table(result: Dependence) -> ResultTable:
    couplings = result.findings.steps[Step.OTHERS]
    rows = {
        f"{link.a} and {link.b}": [
            Cell(words.odds_ratio(couplings, link.Index)),
            Cell(f"{link.both:,}"),
            Cell(f"{link.q_value:.3f}" if link.q_value >= 0.001 else "< 0.001"),
        ]
        for link in result.links().itertuples()
    }
    return ResultTable(
        title=f"Direct links between the labels of {result.data.name}",
        headings=["Pair", "Odds ratio (95% interval)", "Rows with both", "q"],
        rows=rows or {"None": [Cell("")] * 3},
        verdicts=[],
        notes=["Odds ratios allow for the features and the other labels."],
    )


def _graphml(result: Dependence) -> bytes:
    """Write labels and hidden causes as nodes. They are numbered, since a name may hold anything."""
    graph = nx.Graph()
    for place, line in enumerate(result.labels().fillna({"group": 0}).itertuples()):
        graph.add_node(
            place, name=_printable(line.label), kind="label", rows=int(line.rows), group=int(line.group)
        )
    for place, link in result.links().drop(columns=["a", "b"]).iterrows():
        graph.add_edge(*result.findings.ends[place].tolist(), kind="direct link", **link.to_dict())
    for cause, loadings in result.hidden_causes().items():
        graph.add_node(cause, name=cause, kind="hidden cause")
        for place, loading in enumerate(loadings.tolist()):
            graph.add_edge(cause, place, kind="loading", loading=loading)
    content = io.BytesIO()
    nx.write_graphml(graph, content)
    return content.getvalue()


def _printable(name: str) -> str:
    """Replace unprintable characters with spaces, since XML cannot hold control characters."""
    return "".join(char if char.isprintable() else " " for char in name)
