import json
import subprocess

from aiwg_omp.omp.loader.ignores import hiding_pattern, patterns_for
from tests.support.folders import Folder

ROOT_PATTERNS = [
    *[".omp/", ".omp/*", ".omp/**", ".omp/extensions/", ".omp/extensions/*", ".omp/extensions/**"],
    *["*", "*.ts", "*.TS", "*.{md,ts}", "/x.ts", "**/extensions/**", "tool/", "x.ts/", "#x.ts"],
    *["x.ts ", "x.ts\r\n"],
    *[".omp/\n*.ts", "*.ts\n.omp/**", "*.ts\n!.omp/extensions/*.ts", "*\n!*/", "[w-y].ts"],
]
CASES = [
    *({".git/HEAD": "", ".gitignore": text} for text in ROOT_PATTERNS),
    {".git/HEAD": "", ".omp/.gitignore": "*"},
    {".git/HEAD": "", ".omp/extensions/.gitignore": "*"},
    {".git/HEAD": "", ".gitignore": "*.ts", ".omp/extensions/.gitignore": "!x.ts"},
    {".git/HEAD": "", ".ignore": "*.ts", ".omp/.gitignore": "!*.ts"},
    {".git/HEAD": "", ".ignore": "!*.ts", ".omp/.gitignore": "*.ts"},
    {".git/info/exclude": "/.omp/extensions/x.ts"},
    {".git/info/exclude": ".omp/**"},
    {".git/HEAD": "", "../.gitignore": "*.ts"},
    {".gitignore": "*.ts", ".ignore": "*.ts"},
    {".omp/extensions/.gitignore": "*.ts"},
]
FILES = ("tool/index.ts", "x.ts")
# The call with which OMP lists rules and extensions.
LIST = """\
const { glob } = await import(`${process.env.MODULES}/@oh-my-pi/pi-natives`);
const found = [];
for (const path of JSON.parse(process.env.FOLDERS)) {
  const { matches } = await glob({ pattern: "**/*.ts", path, gitignore: true, hidden: false });
  found.push(matches.map(match => match.path).sort());
}
console.log(JSON.stringify(found));
"""


def test_ignore_patterns_hide_what_they_hide_from_omp(tmp_path, omp, offline):
    folders, predicted = [], []
    for number, case in enumerate(CASES):
        project = Folder(tmp_path / str(number) / "project").write(case)
        folder = str(Folder(project / ".omp/extensions").write(dict.fromkeys(FILES, "")))
        patterns = patterns_for(folder)
        folders.append(folder)
        predicted.append(
            [f for f in FILES if not hiding_pattern(f"{folder}/{f}", folder, patterns)]
        )

    env = offline.env | {"MODULES": str(omp.modules), "FOLDERS": json.dumps(folders)}
    done = subprocess.run([omp.bun, "-e", LIST], cwd=tmp_path, env=env, capture_output=True)

    actual = json.loads(done.stdout)
    assert list(zip(CASES, predicted, strict=True)) == list(zip(CASES, actual, strict=True))
