import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { check } from "locksim";

// For each adapter, its saved seeds and the id of the broken promise that each shows, if any.
const seeds = {
  redlock: { "data-pause.yaml": undefined, "lease-overrun+skew+delay.yaml": "client-clock" },
  "redlock-using": {
    "data-pause.yaml": undefined,
    "notice-pause+overrun.yaml": "unnoticed-loss",
    "retention-none.yaml": "failed-renewal",
  },
};

function tempDir(t) {
  const dir = mkdtempSync(join(tmpdir(), "locksim-"));
  t.after(() => rmSync(dir, { recursive: true }));
  return dir;
}

function replay(t, adapter, seed) {
  const lock = [`--exec=node adapters/${adapter}.js`, "--server=redis"];
  const args = ["replay", `seeds/${adapter}/${seed}`, ...lock, "--json", `--out=${tempDir(t)}`];
  const { error, status, stdout, stderr } = spawnSync(process.env.LOCKSIM_SIMRUN, args, { encoding: "utf8" });
  assert.ifError(error);
  assert.ok(status === 0 || status === 1, stdout + stderr);
  return JSON.parse(stdout).results[0];
}

for (const [adapter, ids] of Object.entries(seeds)) {
  test(`${adapter} has no seed that is not replayed`, () => {
    assert.deepEqual(readdirSync(`seeds/${adapter}`).sort(), Object.keys(ids).sort());
  });

  for (const [seed, id] of Object.entries(ids)) {
    test(`${adapter} shows ${id ?? "a lost update"} in ${seed}`, (t) => {
      const { findings, verdicts } = replay(t, adapter, seed);
      const broken = findings.filter((finding) => finding.promised).map((finding) => finding.id);
      assert.deepEqual(broken, id ? [id] : []);
      if (!id) assert.equal(verdicts.data, "broken");
    });
  }

  test(`${adapter} has only its known bugs`, async (t) => {
    const accept = Object.values(ids).filter(Boolean);
    const search = { faults: ["crash", "reset"], seed: 1, cases: 10, workers: 1 };
    const options = { servers: ["redis"], ...search, accept, regressions: tempDir(t) };
    assert.match(await check(t, `adapters/${adapter}.js`, options), /10 cases: passed/);
  });
}

for (const topology of ["sentinel", "cluster"]) {
  test(`with ${topology}, a waiter finds the new primary, which never had the key`, (t) => {
    assert.deepEqual(readdirSync(`seeds/redlock-${topology}`), ["failover.yaml"]);
    const result = replay(t, `redlock-${topology}`, "failover.yaml");
    assert.equal(result.topology, topology);
    assert.equal(result.findings.find((finding) => finding.property === "lease")?.cause.mechanism, "lost-in-failover");
    assert.equal(result.verdicts.progress, "ok");
  });
}

test("an adapter that cannot start is no pass, and its log is shown", async (t) => {
  const checking = check(t, "adapters/missing.js", { servers: ["redis"], regressions: tempDir(t) });
  await assert.rejects(checking, /could not decide.*Cannot find module/s);
});
