"""What is measured. Each scenario yields rows of the table."""

from .batches import batches, python_client
from .calls import by_identity, by_path, ceiling, large_packs, options, scale
from .commands import over_mcp, start_up, syncing
from .finding import ranking, searching, similar
from .stores import busy_store, listing, watching
from .yaml_forms import definitions

ALL = [by_identity, by_path, ceiling, scale, large_packs, options, definitions, listing, searching, watching]
ALL += [similar, ranking, batches, python_client, busy_store, over_mcp, syncing, start_up]
