"""The dashboard shows the server's messages too, and drops a flag only if it is in brackets."""

import ast
import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
# Of scoring texts, the preview's notes, and a command line that starts a process.
NOT_IN_THE_DASHBOARD = {"given_texts.py", "pairs.py", "answers.py", "offline_ray.py"}
IN_BRACKETS_OR_A_WHOLE_COMMAND = re.compile(r" \(--[a-z-]+\)|`rewardtune [^`]*|`--confirm \d+`")


def sentences(source):
    nodes = list(ast.walk(ast.parse(source)))
    docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
    texts = (n.value for n in nodes if isinstance(n, ast.Constant) and n not in docstrings)
    return [text for text in texts if isinstance(text, str) and " " in text]


def test_no_message_relies_on_a_flag():
    relying = [
        (file.name, sentence)
        for folder in ("api/http", "search_service", "trainer")
        for file in (ROOT / folder).rglob("*.py")
        if file.name not in NOT_IN_THE_DASHBOARD and "--" in (source := file.read_text())
        for sentence in sentences(source)
        if re.search(r"[\s`(]--[a-z]", IN_BRACKETS_OR_A_WHOLE_COMMAND.sub("", sentence))
    ]
    assert relying == []
