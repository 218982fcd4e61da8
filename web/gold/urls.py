from django.urls import include, path

from web.gold import controls, pages

of_gold = [
    path("", pages.overview, name="gold"),
    path("episodes/", pages.episodes, name="gold-episodes"),
    path("episodes/<int:gold_id>/", pages.piece, name="gold-piece"),
    path("split/", pages.split, name="gold-split"),
    path("corrections/", pages.corrections, name="gold-corrections"),
    path("skipped/", pages.skipped, name="gold-skipped"),
    path("skipped/put-back", controls.put_back, name="gold-put-back"),
    path("skipped/<int:skip_id>/put-back", controls.put_back, name="gold-put-back"),
    path("batches/<uuid:batch_id>/draw", controls.draw, name="gold-draw"),
    path("batches/<uuid:batch_id>/freeze", controls.freeze, name="gold-freeze"),
    path("batches/<uuid:batch_id>/order", controls.order, name="gold-order"),
    path("experts/<uuid:expert_id>/waive", controls.waive, name="gold-waive"),
    path("experts/<uuid:expert_id>/retest", controls.retest, name="gold-retest"),
    path("stop-waiting", controls.stop_waiting, name="gold-stop-waiting"),
]
urlpatterns = [path("projects/<uuid:project_id>/gold/", include(of_gold))]
