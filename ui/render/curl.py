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
    if client.access.owner and not client.credentials.typed_url:  # curl leaves out a header whose variable is not set
        headers |= {header: f"${variable}" for header, variable in provider.header_variables.items()}
    url_variable = provider.url_variable if client.access.owner else "BASE_URL"
    url = quote(client.shown_url.rstrip("/"), safe=":/?=&%[]@") or f"${url_variable}"
    lines = [
        f'curl -N --output - "{url}{provider.path_for(exchange.request)}"',
        *(f'-H "{k}: {v}"' for k, v in headers.items()),
    ]
    return f"printf %s {shlex.quote(sdks.serialised(exchange.body))} |\n" + " \\\n  ".join([*lines, "--data-binary @-"])


def key_variable(client: Client) -> str:
    """The variable that must hold the key, or "" if the server takes none."""
    credentials = client.credentials
    if not credentials.key_variable or (client.provider.asks_for_url and not credentials.key):
        return ""
    the_hosts = client.access.owner and not credentials.typed_url  # the host's key is for the host's address
    return credentials.key_variable if the_hosts else "API_KEY"
