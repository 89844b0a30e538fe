import json
import os
import pickle
import signal
import subprocess
import sys
import textwrap
from contextlib import contextmanager, suppress

import pytest
from support import MAIN, OBEY, eventually

from rollscore import LocalServer, StartupError, UnreachableError
from rollscore._local import command


def is_running(pid):
    """A zombie, which an orphan stays where nothing reaps it, has ended."""
    try:
        with open(f"/proc/{pid}/stat") as stat:
            return stat.read().rpartition(") ")[2][0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


@contextmanager
def owner(body):
    """A Python process that starts a server and runs `body`. Yields it and the server's pid."""
    start = f"""
        import os, sys, time, rollscore
        server = rollscore.LocalServer({OBEY!r}, workers=1, settings={{"scoring.timeout": "10m"}})
        print(server._process.pid, flush=True)
    """
    words = [sys.executable, "-c", textwrap.dedent(start) + textwrap.dedent(body)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(words, text=True, start_new_session=True, **pipes) as process:
        try:
            yield process, int(process.stdout.readline())
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def test_it_stays_local_where_the_environment_names_a_broker(monkeypatch):
    monkeypatch.setenv("ROLLSCORE_NATS", "nats://127.0.0.1:1")
    with LocalServer("gsm8k", group_size=1, workers=1, startup_timeout=30) as server:
        client = server.client()
        client.upload([{"group": "q", "completion": "#### 2", "reference": "2"}])
        assert next(iter(client.groups())).rollouts[0].reward == 1


def test_arguments_reach_the_server_and_its_log_comes_back(capsys):
    options = {"text": "1", "list": [1, None], "dash": "--a=b"}
    with LocalServer(OBEY, options=options, workers=1) as server:
        client = server.client()
        assert json.loads(client.score_one({"completion": "options"}).scores["obey"].answer) == options
        assert client.score_one({"completion": "env"}).scores["obey"].answer == sys.executable
        client.score_one({"completion": "shout"})
        with pytest.raises(TypeError, match="client"):
            pickle.dumps(server)
    assert capsys.readouterr().err.count("loud") == 300 * 200
    assert not is_running(server._process.pid)
    server.stop()
    with pytest.raises(UnreachableError):
        client.score_one({"completion": "1"})


def test_a_configuration_cannot_move_it_off_a_free_loopback_port(tmp_path):
    config = tmp_path / "with space.yaml"
    config.write_text("rubrics: {default: exact-match}\nserver: {host: 127.0.0.2, port: 1}\n")
    with LocalServer(config=config, workers=1) as server:
        assert server.url.startswith("http://127.0.0.1:")
        assert server.client().score_one({"completion": "a", "reference": "A"}).reward == 1


def test_start_up_errors_carry_the_servers_message():
    with pytest.raises(StartupError, match=r"(?s)status 2.*mth.*math"):
        LocalServer("mth", workers=1)
    with pytest.raises(StartupError, match="cannot run /no/such"):
        LocalServer(command="/no/such")
    with pytest.raises(StartupError, match=r"(?s)status 3.*activate it first"):
        LocalServer(command=["sh", "-c", "echo activate it first; exit 3"])
    with pytest.raises(StartupError, match="did not start"):
        LocalServer(command=[sys.executable, "-c", "import time; time.sleep(600)"], startup_timeout=0.1)


def test_the_command_is_looked_for_in_order(monkeypatch, tmp_path):
    (tmp_path / "node").touch(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("ROLLSCORE_COMMAND", "npx 'roll score'")
    assert command.find_command(["mine"]) == ["mine"]
    assert command.find_command(None) == ["npx", "roll score"]
    monkeypatch.delenv("ROLLSCORE_COMMAND")
    assert command.find_command(None) == [str(tmp_path / "node"), MAIN]
    monkeypatch.setattr(command, "_PACKAGE", tmp_path / "lib" / "site-packages" / "rollscore")
    with pytest.raises(StartupError, match="ROLLSCORE_COMMAND"):
        command.find_command(None)


def test_it_ends_after_kill_9_despite_a_forked_child_and_a_hung_reward():
    body = """
        if os.fork() == 0:
            time.sleep(600)
        server.client().score_one({"completion": "hang"})
    """
    with owner(body) as (process, server_pid):
        assert "hanging\n" in process.stderr
        process.kill()
        eventually(lambda: not is_running(server_pid))


def test_it_survives_a_childs_exit_and_ctrl_c_and_ends_with_its_owner():
    body = """
        import signal
        if os.fork() == 0:
            server.stop()
            sys.exit()
        assert os.wait()[1] == 0
        signal.signal(signal.SIGINT, lambda *_: None)
        os.killpg(0, signal.SIGINT)
        print(server.client().score_one({"completion": "4"}).reward)
    """
    with owner(body) as (process, server_pid):
        assert (process.stdout.read(), process.wait()) == ("4.0\n", 0)
        assert not is_running(server_pid)
