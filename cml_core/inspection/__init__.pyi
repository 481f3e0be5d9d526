from ._audit import label_audit as label_audit
from ._completion import completion as completion
from ._decoders import decoders as decoders, exclusive_pets as exclusive_pets, top_of_image as top_of_image
from ._dependencies import dependencies as dependencies
from ._influence import influence as influence
from ._joint_tables import joint_tables as joint_tables
from ._label_sets import label_sets as label_sets
from ._mean_field import mean_field as mean_field
from ._playground import playground as playground
from ._prediction import predictions as predictions
from ._sandbox import sandbox as sandbox
from ._structure import (
    label_network as label_network,
    method_costs as method_costs,
    structure_of as structure_of,
)
