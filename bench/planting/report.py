"""The benchmark's output, as plain lines that can be searched and pasted."""

from collections.abc import Sequence
from itertools import groupby

from checks.findings import Finding
from planting.cases import Case
from planting.scoring import Result

LAG_TOLERANCE_S = 0.2


def print_table(results: Sequence[Result]) -> None:
    kinds = {kind: [*group] for kind, group in groupby(results, lambda result: result.case.kind)}
    print(f"\n{'Kind':<22}{'Found':>6}{'Planted':>9}{'Share':>8}{'Other flags':>13}")
    for kind, group in (kinds | {"total": results}).items():
        found = sum(bool(result.hits) for result in group)
        others = sum(bool(result.provoked) for result in group)
        print(f"{kind:<22}{found:>6}{len(group):>9}{found / len(group):>8.1%}{others:>13}")


def print_misses(results: Sequence[Result]) -> None:
    for result in results:
        if result.hits:
            continue
        print(f"\nMISS {_case(result.case)}\n  {result.case.folder}")
        for finding in result.assessment.findings:
            if finding.check == result.case.check:
                print(f"  {finding.level}: {_finding(finding)}")
        for skipped in result.assessment.not_assessed:
            if skipped.check == result.case.check:
                print(f"  not assessed: {skipped.why}")


def print_provoked(results: Sequence[Result]) -> None:
    for result in results:
        if result.provoked:
            print(f"\nPROVOKED by {_case(result.case)}\n  {result.case.folder}")
        for _, group in groupby(result.provoked, lambda finding: finding.check):
            first, *rest = group
            print(f"  {_finding(first)}" + (f" (and {len(rest)} more)" if rest else ""))


def print_lags(results: Sequence[Result]) -> None:
    lagged = [result for result in results if result.case.kind == "camera_lag"]
    if not lagged:
        return
    print(f"\n{'Lag, in seconds':<22}{'Planted':>9}{'Error':>9}{'Less own offset':>17}")
    errors = [result.lag_errors() or (None, None) for result in lagged]
    for result, pair in zip(lagged, errors, strict=True):
        case = result.case
        alone, net = ("-" if error is None else f"{error:+.2f}" for error in pair)
        print(
            f"{case.rig + ' ' + case.source:<22}{case.details['lag_s']:>+9.2f}{alone:>9}{net:>17}"
        )
    known = ([e for e in column if e is not None] for column in zip(*errors, strict=True))
    alone, net = (f"{sum(abs(e) <= LAG_TOLERANCE_S for e in each)}/{len(each)}" for each in known)
    print(f"{f'within {LAG_TOLERANCE_S} s, of those known':<31}{alone:>9}{net:>17}")


def _case(case: Case) -> str:
    details = (
        f"{key}={round(value, 4) if isinstance(value, float) else value!r}"
        for key, value in case.details.items()
    )
    when = _when(*case.interval or (None, None))
    return " ".join([f"{case.kind} in {case.rig} {case.source}, {when}:", *details])


def _finding(finding: Finding) -> str:
    stream = f" [{finding.stream}]" if finding.stream else ""
    return f"{finding.check}{stream} {_when(finding.start_s, finding.end_s)}: {finding.message}"


def _when(start_s: float | None, end_s: float | None) -> str:
    return "throughout" if start_s is None else f"{start_s:.2f}-{end_s or start_s:.2f} s"
