"""What the environment and the files in ~/.aws say. Asking boto3 would cost its import, and could stall a laptop."""

import base64
import configparser
import os
import re
from contextlib import suppress
from pathlib import Path

REGION = re.compile(r"[a-z]{2,4}(-[a-z]+){1,2}-\d{1,2}")
CREDENTIAL_VARIABLES = (
    "AWS_ACCESS_KEY_ID",
    "AWS_WEB_IDENTITY_TOKEN_FILE",
    "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI",
    "AWS_CONTAINER_CREDENTIALS_FULL_URI",
)
CREDENTIAL_KEYS = {
    "aws_access_key_id",
    "login_session",
    "sso_session",
    "sso_start_url",
    "role_arn",
    "credential_process",
}


def has_credentials() -> bool:
    """A profile with only a region has none. One that is named but missing counts, so that the mistake is reported."""
    saved = profile()
    named_but_missing = bool(os.environ.get("AWS_PROFILE")) and not saved
    return any(map(os.environ.get, CREDENTIAL_VARIABLES)) or bool(CREDENTIAL_KEYS & saved.keys()) or named_but_missing


def region() -> str:
    return (
        os.environ.get("AWS_REGION") or os.environ.get("AWS_DEFAULT_REGION") or profile().get("region") or "us-east-1"
    )


def region_of_key(key: str) -> str:
    """A short-term API key works only in the region that it was made for. It is a signed URL, which names that."""
    with suppress(ValueError):
        url = base64.b64decode(key.removeprefix("bedrock-api-key-") + "==").decode()
        if scope := re.search(rf"%2F({REGION.pattern})%2Fbedrock%2F", url):
            return scope[1]
    return ""


def profile() -> dict[str, str]:
    """The settings of the profile that is in use, from both files."""
    name = os.environ.get("AWS_PROFILE") or os.environ.get("AWS_DEFAULT_PROFILE") or "default"
    files = configparser.RawConfigParser(strict=False)
    for variable, file in (("AWS_CONFIG_FILE", "config"), ("AWS_SHARED_CREDENTIALS_FILE", "credentials")):
        with suppress(configparser.Error, ValueError):  # boto3 reports a broken file, if Bedrock is used
            files.read(Path(os.environ.get(variable) or f"~/.aws/{file}").expanduser(), "utf-8-sig")
    return {
        key: value for section in (f"profile {name}", name) if section in files for key, value in files[section].items()
    }
