import schemathesis
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import response_schema_conformance

from accounts.actions import make_token
from keepset.wsgi import application
from tests.contests.test_schema import CUSTOMERS


def test_no_request_of_a_customer_causes_a_server_error_or_an_undeclared_reply(lead):
    submission = lead.add()
    token = make_token("tests", actor=submission.made_by)
    headers = {"Authorization": f"Bearer {token}", "Host": "localhost"}
    lead.act("template")
    ids = {
        "project_id": str(lead.project.public_id),
        "submission_id": str(submission.public_id),
        "digest": lead.project.episodes.first().digest,
    }
    schema = schemathesis.openapi.from_wsgi("/api/v1/openapi.json", application)
    operations = [one.ok() for one in schema.include(tag=CUSTOMERS).get_all_operations()]
    statuses = set()
    for operation in operations:
        cases = [operation.as_strategy(generation_mode=one) for one in schemathesis.GenerationMode]

        @settings(max_examples=8, suppress_health_check=list(HealthCheck))
        @given(st.one_of(cases))
        def fuzz(case):
            case.path_parameters |= {key: ids[key] for key in ids.keys() & case.path_parameters}
            response = case.call(headers=headers)
            case.validate_response(
                response, checks=[not_a_server_error, response_schema_conformance]
            )
            statuses.add(response.status_code)

        fuzz()
    assert {200, 400} <= statuses
