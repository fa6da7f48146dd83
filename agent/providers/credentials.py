"""Whose API key a request uses, and which address it goes to."""

import os

from vitrina.agent.hosting import budget
from vitrina.agent.hosting.access import Access
from vitrina.agent.providers.base import Provider


class Credentials:
    """`key`, `url` and `region` are what the person typed. The host's own come from the environment."""

    def __init__(
        self, provider: type[Provider], access: Access, key: str = "", url: str = "", region: str = ""
    ) -> None:
        self.access, self.typed_url = access, url.strip()
        # The host pays for a visitor who typed nothing, if it has opened this provider to visitors.
        self.sponsored = not (access.owner or key or url) and bool(budget.models(provider.name))
        # The host's credentials go only to the host's own address, and only for the owner or out of the budget.
        self.as_host = (access.owner or self.sponsored) and not self.typed_url
        self.typed_region = "" if self.sponsored else region.strip().lower()
        variables = provider.key_variable, provider.second_key_variable
        self.key_variable = next(filter(os.environ.get, variables), provider.key_variable)
        self.key = key.strip()
        if self.as_host and not self.key:
            self.key = os.environ.get(self.key_variable, "").strip()
