"""What we keep of OMP's settings and search places, compared with the installed OMP."""

import json
import subprocess

from aiwg_omp.doctor.environment import CRASH_IF_NULL
from aiwg_omp.omp.loader.extensions import extension_files
from aiwg_omp.omp.loader.search import prompt_names
from aiwg_omp.omp.scope import user_scope
from aiwg_omp.omp.settings import APPENDED, PREPENDED, load_settings, settings_files
from tests.doctor.examining import doctor
from tests.support.folders import Folder

KEYS = ("disabledExtensions", "skills.ignoredSkills", "bash.patterns")
USER, OWN = "profile/config.yml", "project/.omp/config.yml"
TOOLS = ("agent", "agents", "claude", "codex", "cursor", "gemini", "github", "opencode", "pi")
# OMP 18 also takes settings from Codex and OpenCode. A miss that they cause has no explanation.
SETTINGS_PROVIDERS = {
    18: {"native", "claude", "gemini", "cursor", "codex", "opencode"},
    19: {"native"},
}
READ = """\
const omp = file => import(`${process.env.MODULES}/@oh-my-pi/pi-coding-agent/src/${file}.ts`);
const { Settings } = await omp("sdk");
const registry = Settings.prototype.get ? null : await omp("config/registry");
const disabled = registry && (await omp("extensibility/settings")).cfgDisabledExtensions;
const handle = key => (key === "disabledExtensions" ? disabled : registry.lookup(key));
const values = [];
for (const folder of JSON.parse(process.env.FOLDERS)) {
  const settings = await Settings.loadReadOnly({ cwd: `${folder}/project`, agentDir: `${folder}/profile` });
  const get = key => (registry ? handle(key).get(settings) : settings.get(key)) ?? [];
  values.push(JSON.parse(process.env.KEYS).map(get));
}
const merging = registry?.all().filter(each => each.definition.merge) ?? [];
console.log(JSON.stringify({
  values,
  merging: Object.fromEntries(merging.map(each => [each.id, each.definition.merge])),
  providers: (await omp("discovery/index")).getCapabilityInfo("settings").providers.map(each => each.id),
}));
process.exit(0);
"""  # noqa: E501


def lists(word):
    """Settings that give each of KEYS one entry."""
    skills, bash = {"ignoredSkills": [word]}, {"patterns": [{"match": word, "approval": "deny"}]}
    return json.dumps({"disabledExtensions": [word], "skills": skills, "bash": bash})


def test_settings_merge_as_in_omp(tmp_path, omp, offline, monkeypatch):
    others = [f"project/.{tool}/settings.json" for tool in TOOLS]
    cases = [
        {USER: lists("user"), OWN: lists("own"), "project/.omp/settings.json": lists("old")},
        {USER: lists("user"), OWN: "disabledExtensions:\nskills:\n"},
        {USER: lists("user"), OWN: "disabledExtensions: []"},
        {USER: lists("user"), OWN: "enabledExtensions: [user]"},
        {USER: lists("yml"), "profile/config.yaml": lists("yaml")},
        {USER: "{}", "profile/settings.json": lists("old")},
        {"profile/config.yaml": lists("yaml")},
        {OWN: lists("own"), "project/.claude/settings.json": "{"},
        {file: lists(file) for file in others},
        {file: lists(file) for file in others if "cursor" not in file},
        *({OWN: lists("own"), file: lists(file)} for file in others),
    ]
    folders = [str(Folder(tmp_path / str(n)).write(case)) for n, case in enumerate(cases)]
    ours = []
    for folder in folders:
        user = user_scope({"PI_CODING_AGENT_DIR": f"{folder}/profile"})
        settings = load_settings(settings_files(user, f"{folder}/project", omp.major), omp.major)
        ours.append([*map(settings.listed, KEYS[:2]), settings.get(KEYS[2]) or []])

    given = {"MODULES": str(omp.modules), "FOLDERS": json.dumps(folders), "KEYS": json.dumps(KEYS)}
    done = subprocess.run(
        [omp.bun, "-e", READ], cwd=tmp_path, env=offline.env | given, capture_output=True, text=True
    )

    assert done.returncode == 0, done.stderr
    theirs = json.loads(done.stdout)
    assert list(zip(cases, ours, strict=True)) == list(zip(cases, theirs["values"], strict=True))
    merging = dict.fromkeys(APPENDED, "append") | dict.fromkeys(PREPENDED, "prepend")
    assert theirs["merging"] == (merging if omp.major >= 19 else {})
    assert set(theirs["providers"]) == SETTINGS_PROVIDERS[min(omp.major, 19)]


def test_prompts_and_extensions_are_looked_for_where_omp_looks(project, home, omp, offline):
    folders = [f".{tool}" for tool in TOOLS]
    inside = ("commands/{}.md", "commands/deep/{}-deep.md", "prompts/{}-prompt.md")
    for base, level, own in ((project, "project", ".omp"), (Folder(home), "user", ".omp/agent")):
        for folder in (*folders, own):
            name = f"{level}-{folder[1:].replace('/', '-')}"
            base.write({f"{folder}/{path.format(name)}": "Text.\n" for path in inside})
        code = (
            "extensions/{}.ts",
            "extensions/{}-dir/index.js",
            "hooks/pre/{}.ts",
            "extensions/off.ts",
        )
        base.write({f"{own}/{path.format(level)}": "" for path in code})
    project.write({".omp/config.yml": "disabledExtensions: ['extension-module:off']"}).commit()

    probe, user = omp.probe(project), user_scope()
    settings = load_settings(settings_files(user, str(project), omp.major), omp.major)

    names = {each["name"] for each in (*probe["prompts"], *probe["commands"])}
    # OMP also offers a nested command as `deep:NAME`, which a run takes for text.
    names = {name for name in names if name.startswith(("project-", "user-"))}
    assert prompt_names(str(project), user, settings) == names
    assert sorted(extension_files(str(project), user, settings)) == sorted(probe["extensions"])


def test_a_list_without_a_value_is_damage_only_where_it_crashes_omp(project, stocked, omp, offline):
    project.deploy(stocked)
    for key in CRASH_IF_NULL:
        group, _, name = key.rpartition(".")
        project.write(
            {".omp/config.yml": json.dumps({group: {name: None}} if group else {name: None})}
        )
        assert doctor(project) == (
            {} if omp.major >= 19 else {"settings-damaged": {".omp/config.yml"}}
        )
