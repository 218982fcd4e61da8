from datetime import timedelta
from typing import Any

from django import forms
from django.contrib.auth.forms import AuthenticationForm, PasswordChangeForm, SetPasswordForm
from django.http import HttpRequest
from django.utils import timezone

from accounts.limits import try_password
from accounts.models import User
from accounts.queries import user_of

# How long a login link stands in for the password that its holder has lost.
RECOVERY = timedelta(minutes=15)
LINK_USED = "login_link_used"


class TokenForm(forms.Form):
    name = forms.CharField(max_length=100, label="What is it for?")


class LoginForm(AuthenticationForm):
    def clean(self) -> dict[str, Any]:
        if self.errors:
            return self.cleaned_data
        assert self.request
        if try_password(self.request, self.cleaned_data["username"], self._holder) is None:
            raise self.get_invalid_login_error()
        return self.cleaned_data

    def _holder(self) -> User | None:
        try:
            super().clean()
        except forms.ValidationError:
            return None
        return self.get_user()


class LimitedPasswordChangeForm(PasswordChangeForm):
    """Counts a wrong old password as a failed login."""

    def __init__(self, request: HttpRequest, data: Any) -> None:
        super().__init__(user_of(request), data)
        self.request = request

    def clean_old_password(self) -> str:
        user, given = user_of(self.request), str(self.cleaned_data["old_password"])
        if not try_password(
            self.request, user.username, lambda: user.check_password(given) or None
        ):
            raise forms.ValidationError(self.error_messages["password_incorrect"])
        return given


def allow_recovery(request: HttpRequest) -> None:
    """Let this session replace the password once, and soon, without the old one."""
    # The hash changes with the password, which uses the permission up.
    until = (timezone.now() + RECOVERY).timestamp()
    request.session[LINK_USED] = [user_of(request).get_session_auth_hash(), until]


def is_recovering(request: HttpRequest) -> bool:
    """Whether the person has a password, and may replace it without giving it."""
    user = user_of(request)
    under, until = request.session.get(LINK_USED, ["", 0])
    allowed = under == user.get_session_auth_hash() and timezone.now().timestamp() < until
    return user.has_usable_password() and bool(allowed)


def new_password_form(request: HttpRequest) -> forms.Form:
    """The form with which someone who is logged in chooses a password."""
    user, data = user_of(request), request.POST if request.method == "POST" else None
    if is_recovering(request) or not user.has_usable_password():
        return SetPasswordForm(user, data)
    return LimitedPasswordChangeForm(request, data)
