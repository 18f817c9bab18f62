import os
import subprocess

from tests.support.wheel import PACKAGED, ROOT, install_wheel


def test_the_installed_wheel_is_whole_and_works(tmp_path, project):
    scripts = install_wheel(tmp_path / "wheel")
    (package,) = scripts.parent.glob("lib/*/site-packages/aiwg_omp")
    for folder, installed in zip(PACKAGED, (package, package / "templates"), strict=False):
        sources = (path for path in (ROOT / folder).rglob("*.*") if path.suffix != ".pyc")
        assert [p for p in sources if not (installed / p.relative_to(ROOT / folder)).exists()] == []

    def run(script, *arguments):
        environment = {"HOME": os.environ["HOME"], "PATH": f"{scripts}{os.pathsep}{os.defpath}"}
        command = [scripts / script, *arguments]
        return subprocess.check_output(command, cwd=project, env=environment, text=True)

    assert "5 agents" in run("aiwg", "deploy", "omp", "--policy", "guard")
    assert "registerAiwgHandler" in project.read(".omp/extensions/aiwg-bridge.ts")
    assert "bug-hunter" in run("aiwg-omp", "discover", "reproduce a failing test")
    assert ".agents/skills" in run("aiwg", "doctor")
    run("aiwg", "remove", "omp")
    assert project.tree() == {}
