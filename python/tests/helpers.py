import copy
import doctest
import operator
import pickle
import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
COPIERS = [copy.copy, copy.deepcopy, operator.methodcaller("copy"), lambda filter: pickle.loads(pickle.dumps(filter))]


def names(start, stop=None):
    return [f"k{number}" for number in (range(start) if stop is None else range(start, stop))]


def filled(empty, keys):
    empty.update(keys)
    return empty


def examples(spark, globals):
    """Runs the examples in the manual's section on Spark, or those in all its other sections and the README."""
    path = ROOT / "docs/python.md"
    sections = [text for text in path.read_text("utf-8").split("\n## ") if text.startswith("Spark") == spark]
    sections.append("" if spark else (ROOT / "README.md").read_text("utf-8"))
    code = "\n".join(re.findall(r"```pycon\n(.*?)```", "\n".join(sections), re.DOTALL))
    test = doctest.DocTestParser().get_doctest(code, globals, path.name, str(path), 0)
    result = doctest.DocTestRunner().run(test)
    assert result.attempted and not result.failed
