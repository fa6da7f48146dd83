"""A past request as a `curl` command for a POSIX shell."""

import shlex
from urllib.parse import quote

from vitrina.agent.providers import sdks
from vitrina.agent.providers.client import Client
from vitrina.agent.providers.exchanges import Exchange


def command(exchange: Exchange, client: Client) -> str:
    """The key comes from a variable of the shell, and is never in the command."""
    provider, headers = client.provider, {"Content-Type": "application/json"} | client.provider.curl_headers
    if variable := key_variable(client):
        headers["Authorization"] = f"Bearer ${variable}"
    if not client.credentials.typed_url:  # curl leaves out a header whose variable is not set
        headers |= {header: f"${variable}" for header, variable in provider.header_variables.items()}
    url = quote(client.shown_url.rstrip("/"), safe=":/?=&%[]@") or f"${provider.url_variable}"
    lines = [
        f'curl -N --output - "{url}{provider.path_for(exchange.request)}"',
        *(f'-H "{k}: {v}"' for k, v in headers.items()),
    ]
    return f"printf %s {shlex.quote(sdks.serialised(exchange.body))} |\n" + " \\\n  ".join([*lines, "--data-binary @-"])


def key_variable(client: Client) -> str:
    """The variable that must hold the key, or "" if the server takes none."""
    credentials = client.credentials
    if client.provider.asks_for_url and not credentials.key:
        return ""
    return "API_KEY" if credentials.typed_url else credentials.key_variable  # the host's key is for the host's address
