"""Why a request or a turn ended early, or went otherwise than asked.

A chat stores a code and its values, and the person sees a sentence.
"""

from collections import defaultdict
from dataclasses import dataclass, field

SEND_LESS = "switch some tools off, send less, or pick a model with a larger context window"
COST_LESS = "pick a cheaper model, use a shorter chat or fewer tools, or paste a key of your own"
GO_ON = "press Retry for more of it, or paste a key of your own"
SENTENCES = {  # what happened, and what to do about it
    "stopped": ("You stopped this turn", ""),
    "interrupted": ("This turn was interrupted before it finished. Nothing was run again", ""),
    "branched": ("You changed a result here. The original chat is unchanged", ""),
    "step limit": ("This turn reached its limit of {steps} steps", ""),
    "time limit": ("This turn reached its time limit of {seconds} seconds", ""),
    "chat full": ("This chat has reached its limit of {megabytes} MB", "start a new chat"),
    "too much open": ("Your open chats are too large together", "close other tabs, and try again in two minutes"),
    "memory full": (
        "The server is too full for a chat of this size",
        "start a new one, or try in a few minutes",
    ),
    "tab gone": ("This turn was paused a minute after its tab closed, since the host pays for it", ""),
    "bug": ("Vitrina itself failed ({error}; see its log)", "retry"),
    "off script": ("A script cannot follow {what}", "pick a model in the sidebar, then retry, to see what it would do"),
    "declined": ("The model declined to answer", "reword your message, or pick another model"),
    "empty": ("The model's reply was empty", "retry, or reword your message"),
    "reply cut": ("The output limit cut the reply short", "raise the limit in the settings, or retry to go on"),
    "call cut": (
        "The output limit cut a tool call short, so it did not run",
        "raise the limit in the settings, or retry to go on",
    ),
    "call as text": (
        "The model wrote a tool call as plain text, and it could not be made into a call, so nothing ran",
        "retry, or pick a model that is better at calling tools",
    ),
    "chosen tool off": (
        "The tool choice is {tool}, but that tool is not switched on",
        "switch it on, or change the tool choice",
    ),
    "no tool to require": (
        "The tool choice requires a call, but no tool is switched on",
        "switch one on, or change the tool choice",
    ),
    "called anyway": (
        "The tool choice is “none”, but the model wrote a call. It did not run",
        "switch the tools off, or change the tool choice",
    ),
    "bad schema": ("The answer's schema cannot be used ({detail})", "correct it, or clear it"),
    "misfit": (
        "The answer does not fit the schema ({detail})",
        "retry, simplify the schema, or pick another model",
    ),
    "unchecked": ("The answer is too complex to check against the schema", "simplify the schema, or ask for less"),
    # The next five are notes on a reply, and end nothing.
    "choice in words": ("This model cannot be forced to call {tool} here, so it was asked to in words", ""),
    "tools withheld": ("This provider does not take the tool choice “none”, so the request offered no tools", ""),
    "choice ignored": ("The model did not call {tool}, though the tool choice asked for that", ""),
    "schema in words": ("The provider could not enforce the schema here, so the model was asked in words", ""),
    "images left out": ("The model did not get every image that the tools returned, and was told so", ""),
    "too long": ("This turn does not fit in what the model, or your plan, allows for one request", SEND_LESS),
    "over window": ("This turn does not fit in the {window} tokens that the model, or your plan, allows", SEND_LESS),
    "no images": ("This model does not take images", "pick another model"),  # only in chats from an earlier release
    "no tools": ("This model cannot call tools here ({detail})", "pick another model, or switch all tools off"),
    "no credit": ("Your {provider} account is out of credit", "add some, or pick another provider"),
    "bad key": ("{provider} did not accept the API key", "check it, or paste another in the sidebar"),
    "bad bedrock key": (
        "Amazon Bedrock did not accept the API key in {region}",
        "a short-term key expires and works only in its own region, so check the region or paste a new key",
    ),
    "aws sign-in": (
        "Your AWS credentials cannot be used ({detail})",
        "sign in with `aws login` or `aws sso login`, or paste a Bedrock API key, then retry",
    ),
    "workspace": (
        "This {provider} key spans several workspaces, and needs the id of one",
        "set ANTHROPIC_WORKSPACE_ID to an id from the Console's Workspaces page, or use a key for a single workspace",
    ),
    "workspace key": ("This {provider} key spans several workspaces", "paste a key for a single workspace"),
    "odd key": ("The API key holds a character that no key has", "copy it again"),
    "forbidden": ("{provider} does not let this key use the model ({detail})", "check the key or pick another model"),
    "rate limit": ("{provider}'s rate limit was reached", "wait a minute and retry, or pick another model"),
    "daily limit": ("Your daily {provider} quota is used up", "pick another model, or retry once the quota renews"),
    "not in plan": ("Your {provider} plan has no quota for this model", "pick another model, or turn on billing"),
    "spend limit": ("Your {provider} account has reached its spending limit", "raise it, or pick another provider"),
    "unknown model": (
        "{provider} does not know this model or address, or will not serve it to you ({detail})",
        "do what it asks, or check the model and the address",
    ),
    "unverified": (
        "{provider} serves this model only to verified organisations",
        "verify yours in its settings, or pick another model",
    ),
    "wrong country": ("{provider} does not serve the country that Vitrina runs in", "pick another provider"),
    "needs profile": (
        "{provider} serves this model only through an inference profile",
        "put global., us. or eu. before its id, as in the list of models",
    ),
    "bad call": ("{provider} rejected a tool call that the model wrote ({detail})", "retry"),
    "overloaded": ("{provider} is overloaded", "retry in a moment, or pick another model"),
    "rejected": ("{provider} rejected the request ({detail})", "change the model or its settings, then retry"),
    "server failed": ("{provider} had an error of its own ({detail})", "retry in a moment"),
    "dropped": ("The connection to {provider} dropped before the reply was finished", "retry to go on"),
    "ended early": ("{provider} ended the reply early ({detail})", "retry to go on"),
    "unreachable": ("{provider} could not be reached", "{advice}, then retry"),
    "silent": ("{provider} sent nothing for {seconds} seconds", "retry, or pick another model"),
    "unreadable": ("{provider} sent a reply that could not be read", "check its address, then retry"),
    "too large": ("The server sent more than a visitor's reply may hold", "check its address, or ask for less"),
    "private address": ("That is a private or local address, which is not allowed here", "type a public one"),
    "private server": (
        "This site reaches {provider} at a private or local address, so your key was not sent",
        "remove your key, or pick another provider",
    ),
    "host problem": (
        "This model cannot be used right now, because of a problem on the host's side",
        "retry later, pick another model, or paste a key of your own",
    ),
    "not lent": ("The host does not offer this model to visitors", "pick another, or paste a key of your own"),
    # `until` is " until" and a time. Chats from an earlier release do not have it.
    "rate used": (
        "You have used this hour's {rate} requests on the host's models",
        "wait{until}, or paste a key of your own",
    ),
    "budget used": ("Today's budget for visitors is used up{until}", "paste a key of your own, or take a tour"),
    "share used": (
        "You have used your share of the host's budget for this hour",
        "wait{until}, or paste a key of your own",
    ),
    "budget short": (
        "This request could cost {cost}, and the budget for visitors has only {left} left{until}",
        COST_LESS,
    ),
    "share short": (
        "This request could cost {cost}, and your share of the host's budget has only {left} left{until}",
        COST_LESS,
    ),
    "too dear": ("This request could cost {cost}, and the host pays at most {most} for one", COST_LESS),
    "cut by host": ("The host's limit of {tokens} tokens cut the reply short", GO_ON),
    "cut by budget": (
        "The reply was cut short, because the budget for visitors is nearly used up{until}",
        GO_ON,
    ),
    "cut by share": (
        "The reply was cut short, because your share of the host's budget is nearly used up{until}",
        GO_ON,
    ),
    "budget unknown": ("The host's budget cannot be checked right now", "paste a key of your own, or retry"),
    "other": ("{text}", ""),  # a provider's own words, which nothing acts on
}

# A key of the visitor's own gets past these.
LENDING = (
    *("host problem", "not lent", "rate used", "budget used", "share used", "budget short", "share short", "too dear"),
    *("cut by host", "cut by budget", "cut by share", "budget unknown"),
)
# For these the sentence is enough in the chat, and the Inspector adds the server's own words.
WITH_SERVERS_WORDS = ("too long", "rate limit", "daily limit", "not in plan", "overloaded", "unverified")


@dataclass(frozen=True)
class Problem:
    code: str
    values: dict[str, str] = field(default_factory=dict)

    @property
    def what(self) -> str:
        """What happened, without the advice."""
        return self._sentences()[0].removesuffix(".")

    @property
    def text(self) -> str:
        advice = self._sentences()[1]
        return f"{self.what}: {advice}." if advice else f"{self.what}."

    @property
    def servers_words(self) -> str:
        """What the server said, if the sentence leaves that out."""
        return self.values.get("detail", "") if self.code in WITH_SERVERS_WORDS else ""

    def _sentences(self) -> list[str]:
        sentences = SENTENCES.get(self.code, ("The turn ended early", ""))
        return [sentence.format_map(defaultdict(str, self.values)) for sentence in sentences]


def problem(code: str, **values: object) -> Problem:
    """This keeps only the values that the person can see, so that nothing is saved or exported unseen."""
    shown = "".join(SENTENCES[code]) + ("{detail}" if code in WITH_SERVERS_WORDS else "")
    return Problem(code, {name: str(value) for name, value in values.items() if f"{{{name}}}" in shown})
