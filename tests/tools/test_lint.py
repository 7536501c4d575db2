"""The two checks that are Firn's own: the layer table, and when clang-tidy's verdict may be reused."""

import pytest

from tools import clang_tidy, layers


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


@pytest.mark.parametrize(
    ("file", "include", "complaint"),
    [
        ("engine/a.cc", '"storage/b.h"', None),
        ("base/a.cc", "<arrow/api.h>", None),
        ("engine/a.cc", '"catalog/b.h"', "engine/ may not include catalog/"),
        ("compiler/binder/a.h", "<storage/b.h>", "compiler/ may not include storage/"),
        ("data/a.cc", '"data/../sql/b.h"', "by its path from src/"),
        ("misc/a.cc", '"base/b.h"', "not in the layer table"),
    ],
)
def test_layer_table(tmp_path, file, include, complaint):
    found = list(layers.violations(tmp_path, write(tmp_path / file, f"#include {include}\n")))
    assert [complaint in text for text in found] == ([True] if complaint else [])


def test_a_fingerprint_follows_content_and_not_place(tmp_path, monkeypatch):
    def fingerprint(checkout, inner_header="", checks=""):
        root = tmp_path / checkout
        monkeypatch.setattr(clang_tidy, "ROOT", root)
        write(root / ".clang-tidy", checks)
        write(root / "src/base/inner.h", inner_header)
        write(root / "src/base/outer.h", '#include "base/inner.h"')
        source = write(root / "src/data/a.cc", '#include "base/outer.h"')
        return clang_tidy.fingerprint(source, [f"-I{root}/src"])

    assert fingerprint("one") == fingerprint("two")
    assert fingerprint("one") != fingerprint("three", inner_header="int x;")
    assert fingerprint("one") != fingerprint("four", checks="Checks: '*'")
