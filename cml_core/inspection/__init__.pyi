from ._audit import label_audit as label_audit
from ._completion import completion as completion
from ._decoders import decoders as decoders, exclusive_pets as exclusive_pets, top_of_image as top_of_image
from ._dependencies.entrance import dependencies as dependencies
from ._influence.result import influence as influence
from ._joint_tables.result import joint_tables as joint_tables
from ._label_sets import label_sets as label_sets
from ._mean_field.result import mean_field as mean_field
from ._mistakes import mistakes as mistakes
from ._playground import playground as playground
from ._prediction import predictions as predictions
from ._sandbox import sandbox as sandbox
from ._structure.costs import method_costs as method_costs
from ._structure.network import label_network as label_network
from ._structure.structure import structure_of as structure_of

# The parts that the app's pages are made of. The manual promises none of these.
# isort: split
from ._age_groups import age_groups as age_groups
from ._audit import NONE as NONE, Change as Change, LabelAudit as LabelAudit
from ._completion import Completion as Completion, can_complete as can_complete
from ._decoders import Decoders as Decoders
from ._dependencies.headings import MAIN_PAIR_COLUMNS as MAIN_PAIR_COLUMNS, headings as headings
from ._dependencies.pair import Pair as Pair
from ._dependencies.result import Dependence as Dependence
from ._dependencies.segmented import SegmentedDependence as SegmentedDependence
from ._example import (
    MOST_LABELS as MOST_LABELS,
    Example as Example,
    row_title as row_title,
    row_titles as row_titles,
)
from ._influence.one_row import ModelComparison as ModelComparison
from ._influence.result import UNITS as UNITS, Influence as Influence
from ._joint_tables.result import MEASURES as MEASURES, JointTables as JointTables
from ._label_sets import LabelSets as LabelSets
from ._label_sets.figures import MOST_BARS as MOST_BARS
from ._label_sets.statistics import label_statistics as label_statistics
from ._mean_field.damage import UNTOUCHED as UNTOUCHED, USUAL_FLOOR as USUAL_FLOOR, Damage as Damage
from ._mean_field.result import STARTS as STARTS, MeanFieldResult as MeanFieldResult
from ._mean_field.steps import DIVERGENCE_NAMES as DIVERGENCE_NAMES
from ._mean_field.survey import KINDS as KINDS, Survey as Survey, opening_row as opening_row
from ._mistakes import (
    Merge as Merge,
    Mistakes as Mistakes,
    seconds_for_mistakes as seconds_for_mistakes,
    usual_method as usual_method,
)
from ._pairs import (
    feature_values as feature_values,
    label_correlations as label_correlations,
    labels_of_strongest as labels_of_strongest,
    telling_feature as telling_feature,
    value_title as value_title,
)
from ._playground import (
    Plane as Plane,
    Playground as Playground,
    PlaygroundExample as PlaygroundExample,
    rows_playground as rows_playground,
    telling_labels as telling_labels,
    telling_rows as telling_rows,
)
from ._prediction import (
    Predictions as Predictions,
    count_untagged as count_untagged,
    known_labels as known_labels,
    rows_of as rows_of,
)
from ._sandbox import Sandbox as Sandbox
from ._structure.costs import UNCOUNTED as UNCOUNTED, MethodCosts as MethodCosts, cost_of as cost_of
from ._structure.structure import (
    Structure as Structure,
    contrast as contrast,
    method_title as method_title,
    shape_parameters as shape_parameters,
)
