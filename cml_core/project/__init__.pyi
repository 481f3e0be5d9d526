from .source import Decision as Decision, Edits as Edits, Source as Source
from .workspace import (
    Workspace as Workspace,
    from_bytes as from_bytes,
    is_workspace as is_workspace,
    load_workspace as load_workspace,
    read_manifest as read_manifest,
    to_bytes as to_bytes,
)
