"""What a visitor is told when a request fails. The host's account, addresses and settings are for the host's log."""

import re
from urllib.parse import urlsplit

from vitrina.agent.errors import Fault
from vitrina.agent.hosting import host_log
from vitrina.agent.hosting.access import is_web_address
from vitrina.agent.problems import LENDING, WITH_SERVERS_WORDS, Problem, problem

# On the host's key, a visitor can act on these. Any other failure is the host's to mend.
SAFE = (*LENDING, "dropped", "silent", "ended early")
SAFE_WITHOUT_DETAIL = ("too long", "rate limit", "overloaded", "no tools", "bad call", "rejected", "server failed")
WITHHELD = "the host's log has the details"


def on_the_hosts_key(fault: Fault, provider: str, key_variable: str) -> Fault:
    """The provider's own words can describe the host's account, so only the log gets them."""
    what = fault.problem
    if what.code in SAFE or what.values.get("detail") == WITHHELD:
        return fault
    words = f"{for_the_host(what, key_variable)} {what.servers_words}".strip()
    without_ids = re.sub(r"\S*\d\S*", "", words)
    host_log.tell(f"A visitor's request on your {provider} set-up failed. {words}", topic=provider + without_ids)
    if what.code not in SAFE_WITHOUT_DETAIL:
        return fault.saying(problem("host problem"))
    detail = "" if what.code in WITH_SERVERS_WORDS else WITHHELD
    return fault.saying(problem(what.code, **what.values | {"detail": detail}))


def for_the_host(what: Problem, key_variable: str) -> str:
    """The host's key is in a setting, so the advice to paste another does not hold."""
    return f"{what.what}: check {key_variable}." if what.code in ("bad key", "odd key") else what.text


def on_their_own_key(fault: Fault, provider: str, hosts_url: str) -> Fault:
    """`hosts_url` is where the request went, if the host chose that."""
    what = fault.problem
    if what.code == "workspace":
        return fault.saying(problem("workspace key", provider=provider))
    if not hosts_url:
        return fault
    if not is_web_address(hosts_url):
        host_log.tell(f"Your address for {provider} is not an http or https address.")
        return fault.saying(problem("host problem"))
    if what.code == "private address":
        host = urlsplit(hosts_url).netloc.rpartition("@")[2]
        host_log.tell(
            f"A visitor's own key was not sent to your {provider} address, which is private. "
            f"If that server checks keys, add {host} to VITRINA_ALLOW_HOSTS."
        )
        return fault.saying(problem("private server", provider=provider))
    if "detail" not in what.values:
        return fault
    detail = host_log.without_address(what.values["detail"], hosts_url)
    return fault.saying(Problem(what.code, what.values | {"detail": detail}))
