from checks.family import Family

FAMILY = Family(checks={})
