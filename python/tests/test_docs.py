"""Runs the snippets of docs/trainers.md, calling each as its trainer would."""

import asyncio
import importlib
import json
import re
import runpy
from pathlib import Path
from types import SimpleNamespace
from urllib.request import ProxyHandler, Request, build_opener

import yaml
from coda.reward import registered
from support import shell_words, snippet

RIGHT, WRONG = r"\boxed{0.5}", r"\boxed{2}"


def run(heading):
    names = {}
    exec(snippet(heading, "python"), names)
    return names


def reward_function_settings(heading, url, index=0):
    """The path, the name and the reward_kwargs."""
    settings = dict(
        word.partition("custom_reward_function.")[2].split("=", 1) for word in shell_words(heading, url, index)
    )
    path, name = settings.pop("path"), settings.pop("name")
    return path, name, {key.removeprefix("reward_kwargs."): value for key, value in settings.items()}


def post(url, body):
    request = Request(url, json.dumps(body).encode(), {"Content-Type": "application/json"})
    with build_opener(ProxyHandler({})).open(request) as response:
        return json.load(response)


def test_verl(math_server):
    path, name, reward_kwargs = reward_function_settings("verl", math_server.url, 1)
    function = getattr(importlib.import_module(path.removeprefix("pkg://")), name)
    call = function(data_source="t", solution_str=RIGHT, ground_truth="1/2", extra_info={}, **reward_kwargs)
    assert asyncio.run(call)["score"] == 1


def test_siirl(math_server):
    path, name, reward_kwargs = reward_function_settings("siiRL", math_server.url)
    function = runpy.run_path(path)[name]
    result = function(data_source="t", solution_str=RIGHT, ground_truth="1/2", extra_info=None, **reward_kwargs)
    assert result["score"] == 1


def test_trl():
    reward = run("TRL")["reward"]
    assert reward.__name__ == "math"
    assert reward(prompts=["?"] * 2, completions=[RIGHT, WRONG], solution=["1/2"] * 2) == [1, 0]


def test_readme(capsys):
    readme = (Path(__file__).parents[2] / "README.md").read_text(encoding="utf-8")
    exec(re.search(r"```python\n(.*?)```", readme, re.DOTALL)[1], {})
    assert capsys.readouterr().out == "[1.0]\n"


def test_openrlhf(math_server):
    url = shell_words("OpenRLHF", math_server.url)[-1]
    assert post(url, {"query": [f"Half? {RIGHT}"], "prompts": ["Half? "], "labels": ["1/2"]})["rewards"] in (1, [1])


def test_slime(math_server):
    module, _, name = shell_words("slime", math_server.url)[1].rpartition(".")
    args = SimpleNamespace(**yaml.safe_load(snippet("slime", "yaml")))
    sample = SimpleNamespace(prompt="Half?", response=f"{RIGHT}<|im_end|>", label="1/2")
    assert asyncio.run(getattr(importlib.import_module(module), name)(args, sample)) == 1
    url = shell_words("slime", math_server.url, 1)[-1]
    assert post(url, {"prompt": "Half?", "response": RIGHT, "label": "1/2"}) == 1


def test_retrain(math_server, monkeypatch):
    monkeypatch.setenv("ROLLSCORE_URL", math_server.url)
    table = dict(re.findall(r'(\w+) = "(.*)"', snippet("retrain", "toml")))
    assert getattr(importlib.import_module(table["custom_module"]), table["custom_function"])(RIGHT, "1/2") == 1
    assert run("retrain")["score"](RIGHT, "1/2") == 1


def test_loongsage():
    importlib.import_module("rollscore.loongsage")
    block = yaml.safe_load(snippet("LoongSage", "yaml"))["data_source"]["reward"]
    messages = [{"role": "user", "content": "Six sevens?"}, {"role": "assistant", "content": "#### 42"}]
    assert registered[block["name"]](config=block)(messages, {"value": "6 * 7\n#### 42"}).final_reward == 1


def test_the_client(capsys):
    run("The client")
    assert capsys.readouterr().out == "[1.0, 0.0]\n[0.71, -0.71]\n"
