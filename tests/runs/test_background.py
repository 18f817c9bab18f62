"""What a turn sets going beside its conversation: subagents, services and a cell's requests."""

import psutil
import pytest

from aiwg_omp.omp.rpc.client import RpcClient, ends_turn
from tests.runs.owner import DONE, MORE, bash, delegate, eventually, is_gone
from tests.support.mock_model import Reply, is_subagent, tool_results

REQUEST = 0.0012  # the price of each of the mock's replies
# A plain `sh` would be OMP's own shell, whose $$ is no process.
SERVICE = Reply(tool="bash", args={"command": "/bin/sh service.sh", "name": "web"})
ASKING_CELL = """
for (let n = 0; n < %d; n++) await (await completion("A question")).wait();
"""


def cell(language, code):
    return Reply(tool="eval", args={"language": language, "code": code})


def by_role(main, subagent=()):
    """Replies in order. A request without tools is a cell's, and uses none of them."""
    replies = {False: iter(main), True: iter(subagent)}

    def script(request):
        if not request.get("tools"):
            return Reply("An answer")
        return next(replies[is_subagent(request)], DONE)

    return script


@pytest.fixture
def since_19(omp):
    if omp.major < 19:
        pytest.skip("OMP 18 has no cost cap, pause, messages between processes, or cost of cells")


def test_a_turn_lasts_until_its_slow_subagent_has_finished(owner, omp):
    # Longer than the silence after which the supervisor asks whether OMP is idle.
    slow = Reply(tool="write", args={"path": "out.txt", "content": "o"}, delay=5)
    end = Reply("Written.") if omp.major >= 19 else Reply(tool="yield", args={"data": "ok"})
    me = owner(by_role([delegate(), DONE], [slow, end]))
    run = me.finish("--verify", "test -f out.txt", "--turn-cap", 1)
    assert run["verdict"] == "verified"
    assert run["cost"] == pytest.approx(len(me.model.requests) * REQUEST)
    assert "write out.txt" in me.auto("log", run["id"]).out


@pytest.mark.usefixtures("since_19")
def test_the_requests_of_cells_are_counted_once_and_stop_at_the_cap(owner):
    subagent = [cell("js", ASKING_CELL % 2), Reply("Asked.")]
    main = [delegate(), Reply(tool="wait"), cell("js", ASKING_CELL % 50)]
    me = owner(by_role([*main, cell("js", ASKING_CELL % 50)], subagent))
    run = me.finish("--max-cost", 9.5 * REQUEST, code=1)
    assert run["reason"].startswith("the cost reached its cap")
    assert (len(me.model.requests), run["cost"]) == (10, pytest.approx(10 * REQUEST))

    run = me.auto("retry", run["id"], "--max-cost", 2.5 * REQUEST, "--wait", "--json", code=1).json
    assert run["state"] == "cap_reached"
    assert 13 <= len(me.model.requests) < 20
    assert run["cost"] == pytest.approx(len(me.model.requests) * REQUEST, abs=1.1 * REQUEST)


@pytest.mark.usefixtures("since_19")
def test_a_lower_cap_in_omps_settings_holds_and_reads_as_a_cap(owner):
    me = owner([MORE, DONE], settings={"session": {"maxCost": 0.001}})
    run = me.finish(code=1)
    assert (run["state"], len(me.model.requests)) == ("cap_reached", 1)
    assert "session.maxCost" in run["reason"]


def test_services_and_what_a_cell_detached_end_with_the_run(owner, omp, project):
    lasting = "echo $$ > %s.pid; exec sleep 100"
    detach = "import subprocess\nsubprocess.Popen(['sh', '-c', %r], start_new_session=True)"
    if omp.major >= 19:
        service = SERVICE
    else:
        start = {"op": "start", "name": "web", "application": "sh", "args": ["service.sh"]}
        service = Reply(tool="hub", args=start)
    project.write({"service.sh": lasting % "service"})
    both = bash("until test -s cell.pid -a -s service.pid; do sleep 0.1; done")
    owner([service, cell("py", detach % (lasting % "cell")), both, DONE]).finish()
    pids = {name: int(project.read(f"{name}.pid")) for name in ("service", "cell")}
    left = [name for name, pid in pids.items() if not is_gone(pid)]
    for name in left:
        psutil.Process(pids[name]).kill()
    assert left == []


@pytest.mark.usefixtures("since_19")
def test_news_from_a_service_does_not_set_the_model_to_work_during_the_check(owner, project, home):
    project.write({"service.sh": "touch up; until test -e ~/checking; do sleep 0.1; done\n"})
    wait = bash("until test -e up; do sleep 0.1; done")
    replies, during_check = iter([SERVICE, wait, MORE]), []
    me = owner(lambda _: during_check.append((home / "checking").exists()) or next(replies, DONE))
    run = me.finish("--verify", "test -e up && touch ~/checking && sleep 2 && rm ~/checking")
    assert (run["verdict"], run["turns"], any(during_check)) == ("verified", 2, False)
    assert "web exited" in me.conversation()
    assert run["cost"] == pytest.approx(len(me.model.requests) * REQUEST)


@pytest.mark.usefixtures("since_19")
def test_another_omp_cannot_reach_a_run(owner, project):
    look = Reply(tool="read", args={"path": "agent://peers?all"})
    replies = iter([Reply(delay=300), look, Reply("Seen.")])
    me = owner(lambda _: next(replies))
    me.start()
    eventually(lambda: me.model.requests)
    with RpcClient(["--no-session"], cwd=project, env=me.env) as other:
        other.request("prompt", message="Who is there?")
        next(filter(ends_turn, other.events(60)))
    (peers,) = tool_results(me.model.requests[-1])
    assert "No other" in peers
