"""Checks that a search of troubleshooting.md finds every warning. It reads only the sources."""

import ast
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
LITERAL = r'"(?:[^"\\\n]|\\.)*"'
TOKEN = re.compile(rf"{LITERAL}|'(?:[^'\\\n]|\\.)'|//[^\n]*|/\*.*?\*/|[(){{}}\[\];]", re.DOTALL)
# The text of a warning follows each of these. Those in the last line become one further on: the
# bands that a reader has guessed, and what the scorer finds odd about an image.
SINK = re.compile(
    r"[wW]arnings?\w*(?:\.|->)(?:push|emplace)_back\(|\bwarnings\w* = \{(?!\})"
    r"|(?<!void )\bprint_warning\("
    r'|\.note =|\bsuspects\[|\bfound\.emplace\((?="|diagnose)'
)
# All that these functions return is a warning, or the reason in one.
SOURCE = re.compile(r"^std::string (?:diagnose|\w+_warning|(?:installation|gpu|memory)_problem)\(")
# A warning without words of its own must pass on one that has been collected elsewhere.
PASSED_ON = re.compile(r"\b(?:warning|message|problem|note|diagnostic|diagnose|\w+_warning)\b")


def until_closed(code, start):
    """Returns the code up to the end of the brackets or the statement that `start` lies in."""
    depth = 0
    for token in TOKEN.finditer(code, start):
        depth += (token[0] in "({[") - (token[0] in ")}]")
        if depth < 0 or (depth == 0 and token[0] == ";"):
            return code[start : token.start()]
    return code[start:]


def cpp_texts(code):
    runs = re.findall(rf"(?:{LITERAL}\s*)+", code)
    return ["".join(part[1:-1] for part in re.findall(LITERAL, run)) for run in runs]


def cpp_warnings(code):
    """Yields the expression and the texts of each place that makes a warning."""
    code = TOKEN.sub(lambda token: "" if token[0].startswith("/") else token[0], code)
    for sink in SINK.finditer(code):
        expression = until_closed(code, sink.end())
        texts = cpp_texts(expression)
        function = code.rfind("\n}\n", 0, sink.start()) + 1
        for variable in re.finditer(r"(?:string|auto|char\*) (\w+) =", code[function : sink.end()]):
            if re.search(rf"(?<![.\w]){variable[1]}\b", re.sub(LITERAL, "", expression)):
                texts += cpp_texts(until_closed(code, function + variable.end()))
        yield expression, texts
    for function in re.finditer(r"^std::string [^;{]*\{$.*?^\}", code, re.DOTALL | re.MULTILINE):
        if SOURCE.match(function[0]):
            yield function[0], cpp_texts(function[0])


def python_texts(node):
    if isinstance(node, ast.JoinedStr):
        return ["".join(one.value if type(one) is ast.Constant else "{}" for one in node.values)]
    if isinstance(node, ast.Constant):
        return [node.value] if isinstance(node.value, str) else []
    return [text for child in ast.iter_child_nodes(node) for text in python_texts(child)]


def python_warnings(code):
    tree = ast.parse(code)
    for scope in (node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)):
        nodes = list(ast.walk(scope))
        values = [(one.targets[0], one.value) for one in nodes if isinstance(one, ast.Assign)]
        for call in (node for node in nodes if isinstance(node, ast.Call)):
            if re.search(r"\bwarn(ing)?$", ast.unparse(call.func)):
                expression = ast.unparse(call.args[0])
                parts = [value for name, value in values if ast.unparse(name) == expression]
                yield expression, python_texts(ast.Tuple([call.args[0], *parts]))


def fixed_words(text):
    """Returns the longest fixed part of the first clause, which states the trouble."""
    for clause in re.split(r"[;:.] |, so ", text):
        words = max((part.strip(" ,.") for part in re.split(r"\{[^}]*\}", clause)), key=len)
        if " " in words:
            return words
    return ""


def collect():
    """Returns the file of each warning's fixed words, and the warnings that hide their words."""
    modules = [path.parent for path in sorted(ROOT.glob("*/CMakeLists.txt"))]
    readers = {".py": python_warnings} | dict.fromkeys(
        [".cpp", ".hpp", ".cu", ".cuh"], cpp_warnings
    )
    found, hidden = {}, []
    for module in (one for one in modules if one.name not in ("tests", "benchmarks", "examples")):
        for path in (one for one in sorted(module.rglob("*")) if one.suffix in readers):
            for expression, texts in readers[path.suffix](path.read_text("utf-8")):
                phrases = [words for words in map(fixed_words, texts) if words]
                found |= dict.fromkeys(phrases, path.relative_to(ROOT))
                if not phrases and not PASSED_ON.search(expression):
                    hidden.append(f"{path.relative_to(ROOT)}: {expression}")
    return found, hidden


WARNINGS, HIDDEN = collect()


@pytest.mark.parametrize("words", WARNINGS)
def test_a_search_finds_the_warning(words):
    page = (ROOT / "docs/troubleshooting.md").read_text("utf-8")
    rows = re.findall(r"^\| (.+?) \| .+ \|$", page, re.MULTILINE)
    assert any(words in message for message in rows), f"{WARNINGS[words]} has this warning"


def test_no_warning_hides_its_words():
    """If this fails, add the function that makes the warning's text to SOURCE."""
    assert HIDDEN == []


def test_the_warnings_of_all_parts_are_collected():
    assert len(WARNINGS) >= 45
    modules = {path.parts[0] for path in WARNINGS.values()}
    assert modules >= {"bsds", "cli", "core", "damascene", "io", "python"}


@pytest.mark.parametrize(
    ("read", "code"),
    [
        (cpp_warnings, 'print_warning(fmt::format("{} is " "too odd; mend it", f(";")));'),
        (cpp_warnings, 'std::string message = "is too odd"; warnings.push_back(message);'),
        (cpp_warnings, 'std::string odd_warning() {\n  return "is too odd, so mend it";\n}'),
        (python_warnings, 'def f(x):\n warnings.warn(f"{x} is too odd: mend it")'),
        (python_warnings, 'def f():\n message = "is too odd"\n warn(message)'),
    ],
)
def test_a_new_warning_is_collected(read, code):
    assert "is too odd" in [fixed_words(text) for _, texts in read(code) for text in texts]
