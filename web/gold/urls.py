from django.urls import include, path

from web.gold import buttons, pages

of_gold = [
    path("", pages.overview, name="gold"),
    path("progress", pages.progress, name="gold-progress"),
    path("episodes/", pages.episodes, name="gold-episodes"),
    path("episodes/<int:gold_id>/", pages.piece, name="gold-piece"),
    path("split/", pages.split, name="gold-split"),
    path("corrections/", pages.corrections, name="gold-corrections"),
    path("skipped/", pages.skipped, name="gold-skipped"),
    path("skipped/put-back", buttons.put_back, name="gold-put-back"),
    path("skipped/<int:skip_id>/put-back", buttons.put_back, name="gold-put-back"),
    path("batches/<uuid:batch_id>/draw", buttons.draw, name="gold-draw"),
    path("batches/<uuid:batch_id>/freeze", buttons.freeze, name="gold-freeze"),
    path("batches/<uuid:batch_id>/order", buttons.order, name="gold-order"),
    path("experts/<uuid:expert_id>/waive", buttons.waive, name="gold-waive"),
    path("experts/<uuid:expert_id>/retest", buttons.retest, name="gold-retest"),
    path("stop-waiting", buttons.stop_waiting, name="gold-stop-waiting"),
]
urlpatterns = [path("projects/<uuid:project_id>/gold/", include(of_gold))]
