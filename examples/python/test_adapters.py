"""Replays each adapter's saved seeds, and runs a short search that accepts only its known findings."""

import json
import os
import subprocess
from pathlib import Path

import locksim
import pytest

HERE = Path(__file__).resolve().parent
ADAPTERS = {name: rest for name, *rest in map(str.split, (HERE / "adapters.txt").read_text().splitlines())}

# For each adapter, the id of the finding that each seed shows. docs/python.md explains them.
FINDINGS = {
    "redis-py": {},
    "redis-py-asyncio": {},
    "kazoo": {
        "rejected-release": "unsent-release:release",
        "failed-cleanup": "orphan:acquire:create",
        "rejected-cleanup": "orphan:acquire:create",
    },
    "python-etcd3": {"missed-wakeup": "missed-wakeup:acquire", "late-release": "reused-owner"},
}
# The other adapters run in a topology, and each has one seed.
TOPOLOGIES = {name: server.partition("/")[2] for name, (server, *_) in ADAPTERS.items() if name not in FINDINGS}


def replay(adapter, seed, out):
    deployment, *command = ADAPTERS[adapter]
    server = deployment.partition("/")[0]  # a seed has its own topology
    arguments = [f"seeds/{adapter}/{seed}.yaml", "--exec", " ".join(command), "--server", server, "--out", out]
    simrun = [os.environ["LOCKSIM_SIMRUN"], "replay", "--json", *arguments]
    process = subprocess.run(simrun, cwd=HERE, capture_output=True, text=True)
    assert process.returncode in (0, 1), process.stderr
    return json.loads(process.stdout)["results"][0]


def broken_promises(result):
    return {finding["id"] for finding in result["findings"] if finding["promised"]}


@pytest.mark.parametrize("adapter", ADAPTERS)
def test_every_seed_is_replayed(adapter):
    replayed = {"failover"} if adapter in TOPOLOGIES else {"lost-update", *FINDINGS[adapter]}
    assert {seed.stem for seed in (HERE / "seeds" / adapter).iterdir()} == replayed


@pytest.mark.parametrize("adapter", TOPOLOGIES)
def test_a_waiter_finds_the_new_primary_which_never_had_the_key(adapter, tmp_path):
    result = replay(adapter, "failover", tmp_path)
    assert result["topology"] == TOPOLOGIES[adapter]
    causes = {finding["property"]: finding["cause"] for finding in result["findings"]}
    assert causes["lease"]["mechanism"] == "lost-in-failover"
    assert result["verdicts"]["progress"] == "ok"


@pytest.mark.parametrize("adapter", FINDINGS)
def test_a_pause_loses_an_update_and_breaks_no_promise(adapter, tmp_path):
    result = replay(adapter, "lost-update", tmp_path)
    assert (result["verdicts"]["data"], result["verdicts"]["lease"]) == ("broken", "ok")
    assert broken_promises(result) == set()


@pytest.mark.parametrize(("adapter", "seed"), [(adapter, seed) for adapter in FINDINGS for seed in FINDINGS[adapter]])
def test_a_known_finding_is_still_there(adapter, seed, tmp_path):
    assert broken_promises(replay(adapter, seed, tmp_path)) == {FINDINGS[adapter][seed]}


@pytest.mark.parametrize("adapter", FINDINGS)
def test_a_short_search_finds_nothing_new(adapter, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    server, _, file = ADAPTERS[adapter]
    known = sorted(set(FINDINGS[adapter].values()))
    locksim.check(
        HERE / file, server, faults="crash,reset", cases=8, seed=1, accept=known, workers=1, regressions="saved"
    )
