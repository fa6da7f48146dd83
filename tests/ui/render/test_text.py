from vitrina.ui.render.text import for_terminal


def test_a_terminal_gets_no_control_sequences():
    assert for_terminal("a\x1b[2Jb\rc\r\nd\te") == "a\\x1b[2Jb\\rc\nd\te"
