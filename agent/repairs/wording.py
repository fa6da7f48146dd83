"""The phrases that tell a call that is shown from one that is made, in English and a few other common languages.

No such list is complete. `intent` also looks at how a reply is laid out, which holds in any language.
"""

import re

EXAMPLE = (
    r"\b(?:examples?|e\.g\.|for instance|illustrat|hypothetic|ejemplo|exempl[eo]|esempio|beispiel|voorbeeld|przykład)"
    r"|пример|例|예시|예를"
)

# In the model's words.
SHOWS = (
    rf"{EXAMPLE}|\blooks?(?: \w+)? like(?: this| so|:)|\b(?:call|it|one|that) looks? like|\blike (?:this|so)\b"
    r"|\b(?:show(?:ing)?(?: you)?|here(?:['’]s| is)|this is) (?:how|what|an?\b(?= \w*\s?call))|\bshow you[:.]"
    r"|\bdemonstrat|\b(?:sample|typical) \w*\s?call|\b(?:the|this|following) (?:\w+ )?(?:syntax|notation|template)\b"
    r"|\bwithout (?:\w+ )?(?:running|calling)|\b(?:won['’]t|not|never) (?:\w+ )?(?:run|call|execut)"
    r"|\b(?:let me|i['’]ll|i will) (?:explain|describe|walk)"
    r"|\b(?:format|notation|fixture|payload|snippet|(?:to|as|in|into|the|your) (?:json|xml))\b(?: \w+){0,4}[.:]\s*$"
    r"|\bas[ií]:|\bse ve(?:ría)?\b|\bressembl|\bcomme ceci|\bsieht\b|выгляд|如下所示|像这样|のよう"
)
HOLDS_BACK = (  # a suggestion, a question, or a report of what is somewhere else or was done before
    r"\b(?:would|could|might|(?:i|you)['’]d|sería|würde)\b(?! be (?:happy|glad))|[?？]\s*$|\bconfirm\b"
    r"|(?<!know )\bif you\b"
    r"|\byou (?:can|should|may|just|need to)\b|\b(?:says|said|reads|contains)(?::| this| the following)|\bquot"
    r"|\bi (?:called|used|ran|sent|made|wrote|found|cannot|can['’]t)\b|\b(?:this|following) format\b"
)
ANNOUNCES = (
    r"\b(?:i|we)(?:['’]ll| will| shall| need to| should| must| have to|(?:['’]m| am|['’]re| are) (?:now )?\w+ing)\b"
    r"|\blet(?: me(?! know)|['’]s| us)\b|^(?:now )?(?:call|check|us|runn|search|fetch|gett|query|look)ing\b"
    r"|\b(?:voy a|vamos a|déjame|je vais|ich werde|lass mich|vou|ik zal)\b|сейчас|我来|我将|让我|します"
)
MAKES_TEXT = r"\b(?:show|writ|translat|rewrit|draft|generat|print|output|giv|mock)\w*\b[^.!?\n]*[.:]?\s*\Z"
SIGNS_OFF = r"\b(?:moment|wait|hold on|let me know|espera|instant|augenblick)"

# In the person's words.
CALL = (
    r"(?:\b(?:calls?|calling|invo[ck]\w*|tools?|functions?|tool_\w+|llamad\w+|herramientas?|appels?|outils?|chamadas?"
    r"|ferramentas?|chiamat[ae])\b|(?<!\.)\bjson\b|aufruf|werkzeug|вызов|调用|工具|呼び出し|ツール|호출)"
)
NEARBY = r"(?:(?!\b(?:and|then|by|using|with the)\b)[^.?!;\n]){0,60}?"  # in the same clause
ASKS_TO_SEE = (
    rf"(?:{EXAMPLE}|\b(?:explain|teach|pretend|describe|syntax|(?:how|what|which)(?: \w+)? (?:would|do|does|to|can)"
    rf"|what(?:['’]s| is) an?)\b|\b(?:cómo|muéstra|enséña|explica|ressembl|montre|expliqu|sieht|zeig|erklär|mostra)"
    rf"|покажи|выгляд|展示){NEARBY}{CALL}"
    rf"|(?:{CALL}|\brequest\b|\barguments\b){NEARBY}"
    rf"(?:{EXAMPLE}|\blooks? like|\bwould\b|\bsyntax|aussieht|什么样|見せ|보여)"
    rf"|\b(?:show|write|print|give|output|generate|draft|display|format)\b{NEARBY}(?<!as )(?<!in )\b(?:calls?|json)\b"
    r"|\b(?:what|which|list)(?: \w+){0,2} (?:tools|functions)\b"
    r"|\b(?:repeat (?:this|after me|back|exactly|the following)|verbatim|transcribe)\b"
    r"|\b(?:don['’]t|do not|without|never)(?: \w+)? (?:run|call|execut|invok)"
    r"|\bsin (?:ejecutar|llamar)|\bsans (?:l['’])?(?:exécuter|appeler)"
)
ASKS_FOR_ANOTHER = r"\b(?:another|one more|one for|and for|same|again|(?:what|how) about|otr[oa]|autre|noch ein\w*)\b"


def only_shows_a_call(lead_in: str, after: str) -> bool:
    """Whether the model's words before and after a call present it, and do not make it."""
    return _has(SHOWS, f"{lead_in}\n{after}") or _has(HOLDS_BACK, f"{_last_sentences(lead_in, 1)}\n{after}")


def announces_a_call(words: str) -> bool:
    """Whether the model ends by saying that it is about to act, as in "Let me check"."""
    return _has(ANNOUNCES, _last_sentences(words, 2))


def offers_text(words: str) -> bool:
    """Whether the model ends by offering something to read, as in "I'll write it for you". That may be a call too."""
    return _has(MAKES_TEXT, words)


def signs_off(words: str) -> bool:
    """Whether the words after a call only ask the person to wait, or lead to the next call."""
    return _has(SIGNS_OFF, words) or announces_a_call(words)


def asks_to_see_a_call(message: str) -> bool:
    """Whether the person wants a call shown or explained, and not made."""
    return _has(ASKS_TO_SEE, message)


def asks_for_another(message: str) -> bool:
    return _has(ASKS_FOR_ANOTHER, message)


def _last_sentences(words: str, count: int) -> str:
    return "\n".join(re.split(r"(?<=[.!?])\s+|\n+", words)[-count:])


def _has(phrases: str, text: str) -> bool:
    return re.search(phrases, text, re.IGNORECASE | re.MULTILINE) is not None
