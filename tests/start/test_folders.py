from tests.footage import scene, write_video


def test_the_page_says_what_was_assumed_and_the_form_can_say_otherwise(lead):
    rig = lead.world.data / "rig"
    for seed, name in enumerate(("a/top", "a/wrist", "b/top", "b/wrist")):
        write_video(rig / f"{name}.mp4", scene(5, seed=seed))
    assert lead.add(place=rig).total == 2
    assert "cameras of one episode a folder: top, wrist" in lead.client.get(lead.page).text
    lead.act("discard")
    assert lead.add(place=rig, videos="takes").total == 4
