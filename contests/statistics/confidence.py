"""How sure a certificate is, in words. Each side spends the whole risk, so the two risks add."""


def about_confidence(risk: float, *, keeps: bool, drops: bool) -> str:
    """A sentence for a certificate that proves these sides."""
    each = f"{_percent(1 - risk)} confidence"
    if keeps and drops:
        return (
            f"The bounds on false accepts and on false drops each hold with {each}, "
            f"and both together with at least {_percent(max(0, 1 - 2 * risk))}."
        )
    return f"The bound on false {'accepts' if keeps else 'drops'} holds with {each}."


def _percent(share: float) -> str:
    return f"{round(share * 100, 6):g}%"
