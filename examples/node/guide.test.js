// Follows docs/node.md, with the listings and the commands that are on the page.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { cpSync, mkdtempSync, readdirSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { test } from "node:test";

const page = readFileSync(new URL("../../docs/node.md", import.meta.url), "utf8");
const blocks = (language) => [...page.matchAll(new RegExp(`^\`\`\`${language}\n(.*?)^\`\`\``, "gms"))].map((m) => m[1]);

// With NODE_TEST_CONTEXT, the page's `node --test` would take itself for part of this run, and run nothing.
const { NODE_TEST_CONTEXT: _, ...env } = {
  ...process.env,
  npm_config_prefer_offline: "true",
  npm_config_audit: "false",
};

function run(cwd, commands, status) {
  const result = spawnSync("sh", ["-ec", commands], { cwd, env, encoding: "utf8" });
  assert.equal(result.status, status, commands + result.stdout + result.stderr);
  return result.stdout;
}

const withoutOwners = (text) => text.replace(/[0-9a-f-]{36}/g, "OWNER");

/** Saves a listing as the file that its first line names. */
function save(dir, listing) {
  writeFileSync(join(dir, listing.match(/^\/\/ (\S+)/)[1]), listing);
}

test("the guide", (t) => {
  const [install, failing, passing, ...otherCommands] = blocks("sh");
  const [lock, flaw, adapter, lockTest, fix, ...otherListings] = blocks("js");
  assert.deepEqual([...otherCommands, ...otherListings], []);

  const home = realpathSync(mkdtempSync(join(tmpdir(), "guide-")));
  t.after(() => rmSync(home, { recursive: true }));
  cpSync(new URL("../../clients/node", import.meta.url), join(home, "locksim/clients/node"), {
    recursive: true,
    filter: (path) => !/^(node_modules|dist|.*\.tgz)$/.test(basename(path)),
  });
  run(home, install, 0);
  const shop = join(home, "shop");
  for (const listing of [lock, flaw, adapter, lockTest]) save(shop, listing);

  const failure = run(shop, failing, 1);
  assert.match(failure, /id +wrong-delete:release:DEL/);
  assert.match(run(shop, failure.match(/^ +replay +(.*)/m)[1], 1), /id +wrong-delete:release:DEL/);

  // The schedule on the page must give the story on the page, whichever one the search finds today.
  const folder = join(shop, "testdata/locksim/orders-lock");
  const saved = readdirSync(folder).filter((name) => name.endsWith(".yaml"));
  assert.equal(saved.length, 1);
  const [story] = blocks("text");
  writeFileSync(join(folder, saved[0]), story.match(/^ +version: .*/ms)[0]);
  const again = withoutOwners(run(shop, failing, 1));
  assert.match(again, / 1 case: a promise was BROKEN/, "a saved failure comes before any search");
  for (const line of withoutOwners(story).split("\n")) assert.ok(again.includes(line.trim()), `${line}\n${again}`);

  save(shop, fix);
  assert.match(run(shop, passing, 0), /pass 1$/m);
});
