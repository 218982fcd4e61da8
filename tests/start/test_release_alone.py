def test_a_dataset_added_in_the_browser_can_be_released_alone(lead):
    lead.add(place=lead.world.data, release_alone="on")
    assert lead.act("template").batch.released_alone
