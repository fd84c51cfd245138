"""The examples in docs/valkey.md."""

import os
import re
import subprocess

from servers import COMMAND, ROOT


def test_the_examples_in_order(server, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(COMMAND.parent), prepend=os.pathsep)
    page, names = (ROOT / "docs/valkey.md").read_text(), {}
    examples = re.findall(r"```(python|console)\n(.*?)```", page, re.DOTALL)
    assert [language for language, _ in examples] == ["python", "console", "python", "python", "console"]
    for language, text in examples:
        if language == "python":
            exec(text.replace('"localhost", 6379', f'"127.0.0.1", {server.port}'), names)
            continue
        for example in text.split("$ ")[1:]:
            command, expected = example.split("\n", 1)
            assert subprocess.run(command, shell=True, check=True, capture_output=True, text=True).stdout == expected
