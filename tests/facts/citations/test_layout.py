import pytest

from .helpers import after

LAYOUT = [
    ("a.py", "if x:\n    go()\n", "        if x:\n          go()\n"),
    ("a.py", "x = 1\ny = 2\n", "x = 1\r\n\r\ny = 2  \r\n"),
    ("a.py", "x=f( 1 )\n", "x = f(1)\n"),
    ("a.py", "call(first, second)\n", "call(\n    first,\n    second,\n)\n"),
    ("a.py", "call(\n    only,\n)\n", "call(only)\n"),
    ("a.py", "x = (1,)\n", "x = (\n    1,\n)\n"),
    ("a.py", "x = [a for a in b if a]\n", "x = [\n    a\n    for a in b\n    if a\n]\n"),
    ("a.py", "x = a + b\n", "x = a \\\n    + b\n"),
    ("a.js", "items.map(f).join()\n", "items\n  .map(f)\n  .join()\n"),
    ("a.ts", "const a = { b: 1, c: 2 };\n", "const a = {\n  b: 1,\n  c: 2,\n};\n"),
    ("a.go", "if x {\ngo()\n}\n", "if x {\n\tgo()\n}\n"),
    ("a.java", "class A extends B {\n", "class A\n    extends B\n{\n"),
    ("a.rs", "let a = b * c - d;\n", "let a = b\n    * c\n    - d;\n"),
    ("a.sh", "run --fast --quiet\n", "run --fast \\\n  --quiet\n"),
    ("a.md", "Use make. It's\nfaster.\n", "Use make.\nIt's faster.\n"),
    ("a.md", "日本語の\n文章です。\n", "日本語の文章です。\n"),
    ("a.yml", "a:\n  b: 1\n", "a:\n    b: 1\n"),
    ("a.yml", "a: 1 # why\n", "a:   1   # why\n"),
    ("a.py", "x = {\n# why\n}\n", "x = {\n    # why\n}\n"),
    ("a.py", "x = {k: v for k in a}\n", "x = {\n    k: v\n    for k in a\n}\n"),
    ("a.py", 'def f(a):\n  """One\n  two"""\n', 'def f(\n    a,\n):\n    """One\n    two"""\n'),
    ("a.js", "a = ok ? one : two;\n", "a = ok\n  ? one\n  : two;\n"),
    ("a.ts", "/**\n```\nuse()\n```\n*/\n", "\t/**\n\t```\n\tuse()\n\t```\n\t*/\n"),
    ("a.tsx", '<A b="1" c={d} />\n', '<A\n  b="1"\n  c={d}\n/>\n'),
    ("a.go", "func F(a int, b string) {\n", "func F(\n\ta int,\n\tb string,\n) {\n"),
    ("a.rs", "fn f<'a>(a: &'a A, b: &'a B) {\n", "fn f<'a>(\n    a: &'a A,\n    b: &'a B,\n) {\n"),
    ("a.rs", "#[derive(Debug, Clone)]\n", "#[derive(\n    Debug,\n    Clone,\n)]\n"),
    ("a.rs", "let v = vec![1];\n", "let v = vec![\n    1,\n];\n"),
]
EDITS = [
    ("a.py", "# one two three\n# four\n", "# one two\n# three four\n"),
    ("a.c", '#define A "a b"\n', '#define A "a  b"\n'),
    ("a.py", 'x = a // f("a b")\n', 'x = a // f("a  b")\n'),
    ("a.rs", 'let s = "one\ntwo";\n', 'let s = "one two";\n'),
    ("a.rs", "let c = ' ';\n", "let c = '\t';\n"),
    ("a.rb", "s = <<~TEXT\n a, b\nTEXT\n", "s = <<~TEXT\n a,b\nTEXT\n"),
    ("a.js", "s = `a\n b`\n", "s = `a\n     b`\n"),
    ("a.yml", "title: a b\n", "title: a  b\n"),
    ("a.js", "x = [\n a,\n b\n]\n", "x = [\n a,\n b,\n]\n"),
    ("a.js", "x = [a,]\n", "x = [\n a,,\n]\n"),
    ("a.json", '{"a": 1}\n', '{\n"a": 1,\n}\n'),
    ("a.py", "x = a > (b)\n", "x = a > (\n b,\n)\n"),
    ("a.py", "x = (lambda a, b: a)\n", "x = (\n lambda a, b: a,\n)\n"),
    ("a.py", "x = 'a b'\n", "x = 'a  b'\n"),
    ("a.py", 'x = f"a, b"\n', 'x = f"a,b"\n'),
    ("a.py", 'x = "a # b"\n', 'x = "a #  b"\n'),
    ("a.py", 'x = """\na, b\n"""\n', 'x = """\na,b\n"""\n'),
    ("a.js", "x = `a ${b}`\n", "x = `a${b}`\n"),
    ("a.js", "x = /a +/\n", "x = /a+/\n"),
    ("a.py", "limit = 1\n", "limit = 10\n"),
    ("a.py", "limit = 1\n", "# limit = 1\n"),
    ("a.py", "# why\nlimit = 1\n", "# why limit = 1\n"),
    ("a.py", "# why\nlimit = 1\n", "# why\n# limit = 1\n"),
    ("a.py", "value = (1)\n", "value = (\n    1,\n)\n"),
    ("a.py", "value = (\n    1,\n)\n", "value = (1)\n"),
    ("a.py", "value = a[1]\n", "value = a[\n    1,\n]\n"),
    ("a.py", "f('a', 'b')\n", "f('a'\n  'b')\n"),
    ("a.py", "if x:\n    a()\n    b()\n", "if x:\n    a()\nb()\n"),
    ("a.py", 'if x:\n  a("""\n  b""")\n  c()\n', 'if x:\n  a("""\n  b""")\nc()\n'),
    ("a.py", "x = not a\n", "x = nota\n"),
    ("a.py", "名 = 前 or b\n", "名 = 前or b\n"),
    ("a.js", "return value\n", "return\nvalue\n"),
    ("a.c", "x = a - -b;\n", "x = a--b;\n"),
    ("a.c", "#define F(x) x\n", "#define F (x) x\n"),
    ("a.sh", "rm -r ./build\n", "rm -r . /build\n"),
    ("a.sql", "-- why\nDROP TABLE a;\n", "-- why DROP TABLE a;\n"),
    ("a.sh", "NAME=value\n", "NAME = value\n"),
    ("a.sh", "make clean\n", "make\nclean\n"),
    ("a.css", "a.b { top: 0 }\n", "a .b { top: 0 }\n"),
    ("a.yml", "a:\n  b: 1\n  c: 2\n", "a:\n  b: 1\nc: 2\n"),
]


def relocated(repo, path, old, new):
    citation = f"{path}:2-{1 + old.count(chr(10))}"
    return after(repo, {path: f"top\n{old}end\n"}, citation, {path: f"top\n{new}end\n"})


@pytest.mark.parametrize(("path", "old", "new"), LAYOUT)
def test_a_change_of_layout_is_verified(repo, path, old, new):
    assert relocated(repo, path, old, new) == ("verified", path, 2, 1 + new.count("\n"))


@pytest.mark.parametrize(("path", "old", "new"), EDITS)
def test_a_change_of_meaning_is_an_edit(repo, path, old, new):
    assert relocated(repo, path, old, new)[:2] == ("changed", path)


@pytest.mark.parametrize(
    ("path", "old", "new", "state"),
    [
        ("a.md", "One two\nthree four\nfive.\n", "One two three\nfour five.\n", "verified"),
        ("a.py", "f(\n  a=1,\n  b=2)\n", "f(a=1, b=2)\n", "verified"),
        ("a.py", "f(\n  timeout=1,\n  b=2)\n", "f(timeout=10, b=2)\n", "changed"),
        ("a.py", "# why\nlimit = 1\n", "# why limit = 1\n", "changed"),
        ("a.py", 'q = """\nWHERE a = b\n"""\n', 'q = """\nWHERE a=b\n"""\n', "changed"),
        ("a.rb", "s = <<~TEXT\na, b\nTEXT\n", "s = <<~TEXT\na,b\nTEXT\n", "changed"),
        ("a.py", "x = [\n  last\n]\n", "x = [\n  last,\n  appended\n]\n", "changed"),
        ("a.py", "f(a,\n  b, c)\n", "f(a,\n  b,\n  c,\n)\n", "changed"),
    ],
)
def test_a_line_inside_something_longer(repo, path, old, new, state):
    assert after(repo, {path: old}, f"{path}:2", {path: new})[0] == state
