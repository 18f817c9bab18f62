"""Our reading of an edit, judged by OMP's own. Plain Bun: an extension must not import OMP's."""

import json
import subprocess
from pathlib import Path

from aiwg_omp import bridge

COMPARE = """
const { editInspect } = await import(process.argv[1]);
const { readEdits } = await import(process.argv[2]);
const answers = (await Bun.stdin.json()).map(([mode, input]) => {
  const { paths, fileOps, entries } = editInspect(mode, JSON.stringify(input));
  const edits = readEdits(input);
  const named = (...names) => names.flat().filter(Boolean).map(name => name.trim());
  return {
    omp: named(paths, fileOps.map(op => op.path), fileOps.map(op => op.to)),
    ours: named(edits.map(edit => edit.path), edits.map(edit => edit.movedTo)),
    ompAdds: entries.some(entry => entry.digest.includes("new")),
    weAdd: edits.some(edit => edit.added.includes("new")),
  };
});
console.log(JSON.stringify(answers));
"""
TEXTS = {
    "hashline": (
        "{}\nPUT 1.=1:\n+new\n+[c#12AB]\n",
        "*** Begin Patch\n[z#12AB]\nMV y\n[x#12AB]\nREM\n{}\nPUT >1:\n+new\n*** End Patch",
        ["[a#12AB]", "[a]", "  [d/a b#12ab] ", "[*** Update File: a#12AB]", "[caf\u00e9#12AB]"],
    ),
    "apply_patch": (
        "*** Begin Patch\n{}\n@@\n-old\n+new\n*** End Patch",
        "*** Begin Patch\n*** Add File: z\n+z\n*** Delete File: y\n{}\n@@\n+new\n*** End Patch",
        ["*** Update File: a b", " ***  Update File:a ", "*** Update File: a\n*** Move to: b"],
    ),
    "sloppy": (
        "{}\n<SM:FIND>\nold\n</SM:FIND>\n<SM:PUT>\nnew\n</SM:PUT>\n",
        "{}\n@@:find\n[old]\n\\@@:open c\n@@:rep\nnew\n",
        "@@:open z\n@@:find\na\n@@:repn\nb\n{}\n@@:find\nold\n@@:after\nnew\n*** End Patch",
        [
            *('<SM:EDIT path="a">', "<sm:edit all FILE = 'a b'>", "<SM:EDIT path=a>"),
            *("@@:open a", "@@:open  d/a b ", '@@:open "a\\u0062 \\"c"', "@@:open 'a'"),
            *("@@:open caf\u00e9", "@@:open"),
        ],
    ),
}
CALLS = [
    ("replace", {"path": "a", "old_string": "old", "new_string": "new"}),
    ("patch", {"path": "a", "edits": [{"op": "update", "rename": "b", "diff": "@@\n-old\n+new"}]}),
    ("patch", {"path": "a", "edits": [{"op": "create", "diff": "new\n"}]}),
    ("patch", {"path": "a", "edits": [{"op": "delete"}]}),
    *(
        (mode, {"input": form.format(header).replace("\n", ending)})
        for mode, (*forms, headers) in TEXTS.items()
        for form in forms
        for header in headers
        for ending in ("\n", "\r\n")
    ),
]


def test_we_find_the_files_and_the_new_text_that_omp_finds(omp):
    natives = omp.modules / "@oh-my-pi" / "pi-natives" / "native" / "index.js"
    ours = Path(bridge.__file__).with_name("calls") / "edits.ts"
    output = subprocess.check_output(
        [omp.bun, "-e", COMPARE, natives, ours],
        input=json.dumps(CALLS),
        env={"HOME": str(omp.home)},
        text=True,
        timeout=60,
    )
    # Each version of OMP reads only one of the sloppy spellings.
    other = "<SM:" if omp.major >= 19 else "@@:"
    pairs = zip(CALLS, json.loads(output), strict=True)
    read = [(call, got) for call, got in pairs if got["omp"] and other not in str(call).upper()]
    assert {mode for (mode, _), _ in read} == {"replace", "patch", *TEXTS}
    assert [(call, got) for call, got in read if set(got["omp"]) != set(got["ours"])] == []
    assert [call for call, got in read if got["ompAdds"] and not got["weAdd"]] == []
