"""Score evaluators on the episodes under DATASET that LABELS names.

An evaluator that learns is cross-validated, and no group is split between folds. Exits with 1 if
an evaluator could not be fitted, or the cap or a missing key cut the runs short.
"""

import tempfile
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import click

from bench.accuracy import report
from bench.accuracy.baselines import baselines
from bench.accuracy.labelled import LabelledSet
from bench.accuracy.trials import Trial, split
from evaluators.builtin.base import CannotFit
from evaluators.calls.errors import CannotCall
from evaluators.calls.ledger import MemoryLedger
from evaluators.kinds import load
from inputs.errors import BadInput

EXISTING = click.Path(exists=True, resolve_path=True, path_type=Path)
say = partial(click.echo, err=True)


@click.command(help=__doc__, context_settings={"show_default": True})
@click.argument("dataset", type=EXISTING)
@click.argument("labels", type=EXISTING)
@click.option("--evaluator", "named", multiple=True, metavar="FILE_OR_NAME")
@click.option("--baselines", "with_baselines", is_flag=True, help="Add four that see little.")
@click.option("--rubric", metavar="FILE_OR_TEMPLATE", help="By default the labels imply one.")
@click.option("--runs", type=click.IntRange(1), default=2, help="Each is paid for.")
@click.option("--folds", type=click.IntRange(2), default=5)
@click.option("--by-task", is_flag=True, help="Group episodes by their instruction.")
@click.option("--seed", type=click.IntRange(0, 2**32 - 1), default=0, help="Deals the folds.")
@click.option("--cap", type=click.FloatRange(0), default=5.0, help="US dollars, for everything.")
@click.option("--cache", type=click.Path(file_okay=False, path_type=Path), help="Keep stills here.")
def main(dataset, labels, named, with_baselines, rubric, runs, folds, by_task, seed, cap, cache):
    if not (named or with_baselines):
        raise click.UsageError("Give at least one --evaluator, or --baselines.")
    with ExitStack() as stack:
        scratch = cache or Path(stack.enter_context(tempfile.TemporaryDirectory()))
        try:
            evaluators = [*map(load, named), *(baselines() if with_baselines else ())]
            say("Measuring")
            labelled = LabelledSet(dataset, labels, rubric, scratch, by_task=by_task)
            for evaluator in evaluators:
                if objections := evaluator.objections(labelled.rubric):
                    raise BadInput(f"{evaluator.name}: {objections[0]}")
        except BadInput as error:
            raise click.UsageError(str(error)) from error
        dealt = split(labelled.episodes, folds, seed)
        if not compare(evaluators, labelled, dealt, runs, MemoryLedger(cap)):
            raise SystemExit(1)


def compare(evaluators, labelled, folds, runs, account):
    """Prints the scores, and says whether every evaluator finished every run."""
    trials = list(fitted(evaluators, labelled, folds))
    references = {name for trial in trials for name in trial.references}
    tested = [episode for episode in labelled.episodes if episode.name not in references]
    if not tested:
        raise click.UsageError("Every labelled episode is a reference, so none can be tested.")
    try:
        for number in range(1, runs + 1):
            for trial in trials:
                say(f"Run {number} of {runs}: {trial.evaluator.name}")
                trial.run(tested, account)
    except CannotCall as error:
        click.echo(f"Stopped early, and only finished runs are scored. {error}")
    dropped = sum(episode.gold.verdict != "keep" for episode in tested)
    click.echo(
        f"{len(tested)} episodes, {dropped} of them dropped by the labels; "
        f"{len({episode.group for episode in tested})} groups in {len(folds)} folds. "
        f"Spent ${account.cost_usd or 0:.4f}."
    )
    gold = [episode.example for episode in tested]
    click.echo("\n".join(report.lines(gold, [trial for trial in trials if trial.runs])))
    return sum(len(trial.runs) for trial in trials) == len(evaluators) * runs


def fitted(evaluators, labelled, folds):
    for evaluator in evaluators:
        say(f"Fitting {evaluator.name}")
        trial = Trial(evaluator, labelled.rubric)
        try:
            trial.fit(labelled, folds)
        except CannotFit as error:
            click.echo(f"{evaluator.name} is left out: {error}.")
        else:
            yield trial


if __name__ == "__main__":
    main()
