from typing import Any

from rest_framework.authentication import TokenAuthentication
from rest_framework.exceptions import AuthenticationFailed, Throttled
from rest_framework.request import Request
from rest_framework.throttling import UserRateThrottle

from accounts.actions import digest
from accounts.addresses import network_of
from accounts.counters import Counter
from accounts.limits import TooMany, try_token
from accounts.models import Token, User


class BearerToken(TokenAuthentication):
    keyword = "Bearer"

    def authenticate(self, request: Request) -> Any:
        # Each request has an authenticator of its own.
        self._request = request
        return super().authenticate(request)

    def authenticate_credentials(self, key: str) -> tuple[User, Token]:
        live = Token.objects.filter(revoked_at=None, user__is_active=True).select_related("user")
        try:
            token = try_token(self._request, key, live.filter(digest=digest(key)).first)
        except TooMany as refusal:
            said = "Too many unknown or revoked tokens have come from this address."
            raise Throttled(refusal.wait_s, said) from None
        if token is None:
            raise AuthenticationFailed("This token is unknown or has been revoked.")
        token.user.by_token = token
        return token.user, token


class SharedThrottle(UserRateThrottle):
    """Limits requests by a shared counter. With DRF's own, processes lose each other's counts."""

    num_requests: int
    duration: int

    def allow_request(self, request: Request, view: Any) -> bool:
        if self.rate is None:
            return True
        who = request.user.pk or network_of(request)
        self._used = Counter.of("requests", who, life_s=self.duration)
        return self._used.add() <= self.num_requests

    def wait(self) -> float:
        return self._used.lapses_in_s()
