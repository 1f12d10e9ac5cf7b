"""Who is calling, and whether they may."""

from collections.abc import Mapping, Sequence

from ..addresses import Endpoint
from ..credentials import Tokens
from ..errors import Failure, Reason
from ..local_users import is_own_user
from ..reloading import Reloading


class Identities:
    """Checks a call's token, or else the local user who made it."""

    def __init__(self, tokens: Reloading[Tokens] | None = None, private: Sequence[Endpoint] = ()) -> None:
        """On the `private` listeners, only the server's own user and root may call."""
        self._tokens = tokens
        self._private = tuple(private)
        self._last_tokens = tokens and tokens.value

    def have_changed(self) -> bool:
        """Whether the tokens have been reloaded since this was last asked."""
        last, self._last_tokens = self._last_tokens, self._tokens and self._tokens.value
        return last is not self._last_tokens

    def bearer(self, metadata: Mapping[str, str]) -> tuple[str, bool]:
        """The name of the caller's token, and whether it may export."""
        return self._tokens.value.bearer(metadata.get("authorization", "")) if self._tokens else ("", True)

    def check_user(self, peer: str) -> None:
        if self._private and not is_own_user(peer, self._private):
            raise Failure(
                Reason.USER_NOT_ALLOWED,
                "The caller is not known to run as the server's user or as root.",
                "To admit others, have the operator set --token-file, --tls-client-ca or --trust-network.",
            )
