from django.test import Client

from keepset.demo.visitors import CONTEST, welcome


def test_each_visitor_lands_logged_in_on_something_to_do_however_often_the_demo_runs(world):
    world.add_gold()
    world.add("unsure")
    world.enter()
    world.run()
    welcome(world.project)
    pages = {
        role: Client().post(link, follow=True) for role, link in welcome(world.project).items()
    }
    assert {page.status_code for page in pages.values()} == {200}
    assert pages["customer"].resolver_match.url_name == "project"
    assert pages["expert"].resolver_match.url_name == "queue"
    assert pages["builder"].text.count(CONTEST) == 1
