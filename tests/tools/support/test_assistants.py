import re

import pytest

from vitrina.agent.hosting.access import OWNER, Access
from vitrina.tools.catalog import catalog
from vitrina.tools.support.assistants import assistants

SHIPPED = assistants(Access())[0]


@pytest.mark.parametrize("name", SHIPPED)
def test_an_assistant_has_the_tools_that_its_prompt_and_starters_count_on(name):
    assistant, tools = SHIPPED[name], catalog(OWNER).tools.keys()
    named = set(re.findall(r"\w+", assistant.system)) & tools
    needed = {tool for starter in assistant.starters for tool in starter.needs}
    assert named | needed <= set(assistant.tools) <= tools


def test_every_assistant_that_may_be_asked_for_a_report_or_a_plan_can_save_it():
    assert [name for name, assistant in SHIPPED.items() if "write_file" not in assistant.tools] == ["Customer support"]
