from inputs.errors import BadInput
from records import layout
from records.checkpoints import Checkpoint
from records.errors import Invalid, quoted
from records.models import Log
from records.tree import Tree


def consistency_proof(*, earlier: Checkpoint, later: Checkpoint) -> bytes:
    """The proof, as a line of JSON, that the later checkpoint only adds to the earlier one."""
    if earlier.origin != later.origin:
        raise BadInput("The two checkpoints are of different logs.")
    if not 0 < earlier.size <= later.size:
        raise BadInput(
            f"The checkpoints have {earlier.size} and {later.size} records. "
            "Give the earlier one first; it needs at least one record."
        )
    log = Log.objects.filter(origin=later.origin).first()
    if log is None:
        raise BadInput(f"No project here has the log {quoted(later.origin)}.")
    size = Tree.current(log.project).size
    for name, checkpoint in (("earlier", earlier), ("later", later)):
        if checkpoint.size > size or Tree(log.project, checkpoint.size).root() != checkpoint.root:
            raise Invalid(f"The log here does not begin with the {name} checkpoint's records.")
    [proof] = Tree(log.project, later.size).consistency_proofs([earlier.size])
    return layout.consistency_line(earlier=earlier.size, later=later.size, proof=proof)
