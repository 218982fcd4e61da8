"""A void certificate in words, which the verifier and exports share."""


def about_void(certificate: int, why: str, *, claim_holds: bool) -> str:
    named = f"The certificate in record {certificate}"
    if claim_holds:
        return f"{named} has stopped serving. {why}. The decisions made under it stay proved."
    return f"{named} is void. {why}. It proves none of the decisions made under it."
