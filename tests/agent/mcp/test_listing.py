import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from tests.agent.mcp.helpers import tools_of
from vitrina.agent.mcp import ServerConfig
from vitrina.agent.mcp.schemas import simplify
from vitrina.agent.mcp.tools import TRUSTED, make_tools

TEXT, NUMBER = {"type": "string"}, {"type": "number"}
NODE = {"properties": {"next": {"$ref": "#/$defs/node"}, "n": NUMBER}}


def holding(*required, **properties):
    return {"type": "object", "properties": properties} | ({"required": list(required)} if required else {})


def tool_with(schema):
    return make_tools("s", [{"name": "t", "inputSchema": schema}], TRUSTED, None)[0]


@pytest.mark.parametrize(
    ("odd", "plain"),
    [
        (None, holding()),
        (True, holding()),
        ({"required": ["a"]}, holding("a", a={})),
        ({"properties": {"a": True, "b": False, "c": {"type": "any", "required": True}}}, holding(a={}, c={})),
        (holding(a={"type": "array"}), holding(a={"type": "array", "items": {}})),
        (holding(a={"$ref": "#/$defs/x~1y"}) | {"$defs": {"x/y": TEXT}}, holding(a=TEXT)),
        ({"$ref": "#/$defs/node", "$defs": {"node": NODE}}, holding(next={}, n=NUMBER)),
        ({"allOf": [holding("a", a=TEXT), holding("b", b=NUMBER)]}, holding("a", "b", a=TEXT, b=NUMBER)),
        (
            {"oneOf": [holding("k", "a", k={"const": 1}, a=TEXT), holding("k", "b", k={"const": 2}, b=TEXT)]},
            holding("k", k={"anyOf": [{"enum": [1]}, {"enum": [2]}]}, a=TEXT, b=TEXT)
            | {"description": "Give k and a, or k and b."},
        ),
        (holding(a=TEXT | {"pattern": "^x"}), holding(a=TEXT | {"description": "(pattern: ^x)"})),
        ({"patternProperties": {"^x": TEXT}, "additionalProperties": False}, holding()),
    ],
)
def test_an_odd_schema_becomes_a_plain_one(odd, plain):
    assert simplify(odd) == plain


WORDS = "type properties required items prefixItems anyOf oneOf allOf $ref enum additionalProperties minimum maxItems"
LEAVES = st.sampled_from([None, True, False, -1, 2, float("nan"), "array", "string", "#", "#/items", "#/anyOf/0"])
KEYS = st.sampled_from(WORDS.split())
JUNK = st.recursive(LEAVES, lambda inner: st.lists(inner) | st.dictionaries(KEYS, inner), max_leaves=12)


@given(JUNK, JUNK)
def test_any_junk_becomes_a_valid_schema(top, inner):
    for schema in (tool_with(top).schema, tool_with(holding(a=inner)).schema):
        Draft202012Validator.check_schema(schema)
        assert schema.keys() <= {"type", "properties", "required", "description", "additionalProperties"}
        assert "NaN" not in json.dumps(schema)


def test_references_that_double_at_each_step_stay_small():
    steps = {str(n): holding(**{side: {"$ref": f"#/$defs/{n + 1}"} for side in "abcd"}) for n in range(40)}
    assert len(json.dumps(simplify({"$ref": "#/$defs/0", "$defs": steps}))) < 50_000


def test_checking_arguments_fetches_nothing_and_runs_no_pattern(site):
    remote = site()
    slow = {"$schema": "http://json-schema.org/draft-07/schema#", "type": "string", "pattern": "^(a+)+$"}
    tool = tool_with(holding(a={"$ref": remote.url}, b=slow) | {"patternProperties": {"^(a+)+$": TEXT}})
    arguments = {"a": 1, "b": "a" * 60 + "!", "a" * 60 + "!": 2}
    assert tool.parse(json.dumps(arguments)) == arguments
    assert remote.brain.seen == []


def test_a_check_that_would_take_hours_is_left_to_the_server():
    tool = tool_with(holding(a={"items": {"anyOf": [*({"const": n} for n in range(5000)), TEXT]}}))
    assert len(tool.parse(json.dumps({"a": ["x"] * 50_000}))["a"]) == 50_000


@pytest.mark.parametrize("text", ["{}", '{"a": "1"}', '{"a": NaN}', '{"a": 1e999}', '{"a": 1, "b": "\\ud800"}'])
def test_bad_arguments_never_reach_the_server(text):
    with pytest.raises(ValueError, match=r"\w"):
        tool_with(holding("a", a=NUMBER)).parse(text)


def test_names_are_valid_distinct_and_do_not_depend_on_their_neighbours():
    servers = ["a", "a_", "a__b", "a b", "a_b", "a.b", "1", "天气", "s" * 99, "s" * 100]
    listed = [{"name": name} for name in ["c", "_c", "b__c", "x.y", "x_y", "", "查", "t" * 128, "t" * 127]]
    names = [tool.name for server in servers for tool in make_tools(server, listed, TRUSTED, None)]
    assert names[0] == "a__c"
    assert len(set(names)) == len(servers) * len(listed)
    assert all(re.fullmatch(r"[A-Za-z][\w-]{0,63}", name, re.ASCII) for name in names)
    assert names == [make_tools(server, [tool], TRUSTED, None)[0].name for server in servers for tool in listed]


def test_every_page_is_listed_and_only_a_read_only_tool_skips_asking(session, site, run):
    listed = [
        {"name": "reads", "annotations": {"readOnlyHint": True}, "inputSchema": True, "outputSchema": 5},
        {"name": "unsure", "annotations": {"readOnlyHint": "false"}, "description": None},
        {"title": "nameless"},
        {"name": "odata", "inputSchema": {"properties": {"$top": NUMBER, "self": True}, "required": ["$top"]}},
    ]
    tools = tools_of(session(ServerConfig("s", url=site(listed).url)).servers[0])
    assert {name: tool.confirm for name, tool in tools.items()} == {"reads": False, "unsure": True, "odata": True}
    assert all(tool.computed and tool.description for tool in tools.values())
    [key] = tools["odata"].schema["required"]
    assert re.fullmatch(r"top_\w+", key)
    assert json.loads(run(tools["odata"], **{key: 3, "self": None}).text) == {"odata": {"$top": 3, "self": None}}


def test_endless_pages_end_in_a_failure(session, site, monkeypatch):
    monkeypatch.setattr("vitrina.agent.mcp.tools.TRUSTED", type(TRUSTED)(10, 10_000, guarded=False))
    [server] = session(ServerConfig("s", url=site([]).url)).servers
    assert (server.state, "past the limit" in server.problem) == ("failed", True)
