import streamlit as st

from cml_app.session import datasets
from cml_app.ui import controls, pickers, widgets
from cml_app.ui.text import bold
from cml_app.views.dependencies import analysis, sections
from cml_core.data import Dataset
from cml_core.inspection._dependencies import dependence_words as words

DATA_SETTINGS = ("dep.rows", "dep.top", "dep.hide", "dep.focus", "dep.show")


def warm(data: Dataset) -> None:
    analysis.warm(data)


def show() -> None:
    whole = datasets.dataset()
    data, subset_code = analysis.scope(whole, controls.read_choice("dep.model", analysis.LEARNERS))
    names = tuple(data.labels.columns)
    has_many = len(names) > 8

    columns = st.columns([4, 4, 3.2, 3, 4] if has_many else [4, 4, 3.2])
    with columns[0]:
        learner = controls.select(
            "Model of the features", analysis.LEARNERS, key="dep.model", help=words.CAVEAT
        )
    with columns[1]:
        hidden = controls.multiselect(
            "Hide features from it", data.features.columns, key="dep.hide", placeholder="None"
        )
    with columns[2]:
        level = controls.segments("False discoveries", analysis.LEVELS, key="dep.fdr", default=0.05)
    most, focus = len(names), []
    if has_many:
        with columns[3]:
            most = analysis.how_many_labels(names)
        with columns[4]:
            focus = controls.multiselect(
                "Around the labels", names, key="dep.focus", placeholder="Search", max_selections=8
            )

    question = analysis.Question(data, learner, tuple(hidden), level)
    widgets.sentence(words.overview(analysis.answer(question), bold))
    i, j = pickers.read_pair(names, analysis.strongest_pair(question))
    shown = analysis.shown_labels(question, most, [names.index(name) for name in focus])
    whose = "your choice and its strongest partners" if focus else "in the strongest pairs"
    which = "" if len(shown) == len(names) else f" Of {len(names):,} labels, these are {whose}."
    widgets.chart(
        analysis.heatmaps(question, shown, (i, j)),
        key="dependence-heatmaps",
        reading=f"Blue pairs go together, orange ones apart; marked cells are significant.{which} "
        "Click a pair.",
        on_click=pickers.click_sets_pair([names[label] for label in shown]),
    )
    sections.pair_sentence(question, i, j)

    titles = {
        "pair": "This pair",
        "network": "Network",
        "all": "All pairs",
        "rules": "Implications and exclusions",
        "method": "How it is tested",
    }
    match controls.tabs(titles, key="dep.tab"):
        case "pair":
            sections.pair(question, i, j, whole_rows=len(data.labels) == len(whole.labels))
        case "network":
            sections.network(question, shown, i, j)
        case "all":
            sections.all_pairs(question)
        case "rules":
            sections.rules(question)
        case "method":
            sections.method(question, i, j)
    st.caption(words.CAVEAT)

    arguments = ", ".join(f"{name}={value!r}" for name, value in question.model_arguments.items())
    widgets.python(
        "from cml_core import label_dependencies, make_model\n"
        f"{subset_code}features = data.features{f'.drop(columns={hidden!r})' if hidden else ''}\n"
        f"model = make_model('br', {arguments})\n"
        "marginal = label_dependencies(features, data.labels, conditional=False)\n"
        "conditional = label_dependencies(features, data.labels, conditional=True, model=model)\n"
        f"print(conditional[conditional.q_value < {level}])"
    )
