from uuid import UUID

from django import forms
from django.contrib import messages
from django.contrib.auth import login, update_session_auth_hash
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import SetPasswordForm
from django.contrib.auth.views import LoginView, LogoutView
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from accounts import actions
from accounts.queries import access_token, tokens_of, user_of


class TokenForm(forms.Form):
    name = forms.CharField(max_length=100, label="What is it for?")


@login_not_required
@never_cache
def login_link(request: HttpRequest, secret: str) -> HttpResponse:
    # Chat and mail programs fetch links to preview them, so only a POST spends one.
    if request.method != "POST":
        return render(request, "accounts/login_link.html")
    user = actions.spend_login_link(secret)
    if user is None:
        return render(request, "accounts/login_link.html", {"spent": True}, status=410)
    login(request, user)
    return redirect("home")


@never_cache
def tokens(request: HttpRequest) -> HttpResponse:
    user, secret = user_of(request), None
    form = TokenForm(request.POST or None)
    if form.is_valid():
        secret, form = actions.make_token(form.cleaned_data["name"], actor=user), TokenForm()
    context = {"form": form, "secret": secret, "tokens": tokens_of(user)}
    return render(request, "accounts/tokens.html", context)


@require_POST
def revoke_token(request: HttpRequest, token_id: UUID) -> HttpResponse:
    actions.revoke_token(access_token(user_of(request), token_id))
    return redirect("tokens")


def password(request: HttpRequest) -> HttpResponse:
    form = SetPasswordForm(user_of(request), request.POST or None)
    if form.is_valid():
        update_session_auth_hash(request, form.save())
        messages.success(request, "Your password is set.")
        return redirect("home")
    return render(request, "accounts/password.html", {"form": form})


urlpatterns = [
    path("login/", LoginView.as_view(template_name="accounts/login.html"), name="login"),
    path("login/<str:secret>/", login_link, name="login-link"),
    path("logout/", LogoutView.as_view(), name="logout"),
    path("account/password/", password, name="password"),
    path("account/tokens/", tokens, name="tokens"),
    path("account/tokens/<uuid:token_id>/revoke/", revoke_token, name="revoke-token"),
]
