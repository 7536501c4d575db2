// Snowflake's Node.js driver against the server that test_other_drivers.py started.
const assert = require("node:assert/strict");
const fs = require("node:fs");
const path = require("node:path");
const { after, before, test } = require("node:test");
const zlib = require("node:zlib");
const snowflake = require("snowflake-sdk");

const { FIRN_PORT, FIRN_USER, FIRN_PASSWORD, FIRN_DATABASE, FIRN_SCRATCH } = process.env;
snowflake.configure({ logLevel: "OFF", disableOCSPChecks: true });
const connection = snowflake.createConnection({
  account: "firn",
  accessUrl: `http://127.0.0.1:${FIRN_PORT}`,
  username: FIRN_USER,
  password: FIRN_PASSWORD,
  database: FIRN_DATABASE,
});

function start(sqlText, options) {
  let statement;
  const rows = new Promise((resolve, reject) => {
    const complete = (error, _, rows) => (error ? reject(error) : resolve(rows));
    statement = connection.execute({ sqlText, rowMode: "array", ...options, complete });
  });
  return { statement, rows };
}
const run = (sqlText, binds) => start(sqlText, { binds }).rows;
const plain = (value) => (Buffer.isBuffer(value) ? value.toString("hex") : (value?.toJSON?.() ?? value));

before(() => connection.connectAsync());
after(() => new Promise((resolve) => connection.destroy(resolve)));

test("every type, bound and read back", async () => {
  const cells = [
    ["number(38, 0)", -7, -7],
    ["number(10, 2)", "12.05", 12.05],
    ["float", 0.1 + 0.2, 0.1 + 0.2],
    ["varchar", 'a "quoted"\n雪', 'a "quoted"\n雪'],
    ["binary", "00ff", "00ff"],
    ["boolean", false, false],
    ["date", "1969-12-31", "1969-12-31"],
    ["time", "12:34:56", "12:34:56"],
    ["timestamp_ntz", "1969-12-31 23:59:58.75", "1969-12-31 23:59:58.750"],
    ["timestamp_ltz", new Date("2024-02-29T12:00:00.125Z"), "2024-02-29 04:00:00.125 -0800"],
    ["timestamp_tz", "2024-02-29 12:00:00 +05:30", "2024-02-29 12:00:00.000 +0530"],
  ];
  const json = [1.5, { a: [1, null] }, ["x", {}]];
  await run(`create table every (${cells.map(([type], i) => `c${i} ${type}`)}, v variant, o object, a array)`);
  const insert = `insert into every select ${cells.map(() => "?")}, ${json.map(() => "parse_json(?)")}`;
  await run(insert, [...cells.map((cell) => cell[1]), ...json.map((value) => JSON.stringify(value))]);
  const nulls = [...cells, ...json].map(() => null);
  await run(insert, nulls);
  const rows = await run("select * from every order by c0");
  assert.deepEqual(
    rows.map((row) => row.map(plain)),
    [[...cells.map((cell) => cell[2]), ...json], nulls.with(7, "NULL")], // As the driver gives a null TIME.
  );
  assert.deepEqual(await run("select ?", [{ k: [true] }]), [[{ k: [true] }]]);
  assert.deepEqual(await start(`select ${"9".repeat(38)}`, { fetchAsString: ["Number"] }).rows, [["9".repeat(38)]]);
});

for (const [way, threshold] of [["inline", 1000000], ["through a stage", 10]]) {
  test(`a batch, bound ${way}`, async () => {
    await run(`alter session set client_stage_array_binding_threshold = ${threshold}`);
    await run("create or replace table batch (n int, s varchar)");
    const rows = [null, "", 'a,"b"\n', "back\\", ..."abcdef"].map((text, n) => [n, text]);
    const { statement, rows: done } = start("insert into batch values (?, ?)", { binds: rows });
    await done;
    assert.equal(statement.getNumUpdatedRows(), rows.length);
    assert.deepEqual(await run("select * from batch order by n"), rows);
    assert.equal((await run("show stages like 'SYSTEM$BIND'")).length, threshold === 10 ? 1 : 0);
  });
}

test("a result of many chunks, streamed", async () => {
  const text = "select seq8() n, 'row ' || n from table(generator(rowcount => 200000)) order by n";
  const { statement, rows } = start(text, { streamResult: true });
  await rows;
  let next = 0;
  for await (const row of statement.streamRows()) assert.deepEqual(row, [next, `row ${next++}`]);
  assert.equal(next, 200000);
});

test("an asynchronous query", async () => {
  const { statement, rows } = start("select 42 as n", { asyncExec: true });
  await rows;
  const result = await connection.getResultsFromQueryId({ queryId: statement.getQueryId() });
  assert.deepEqual(await result.streamRows().toArray(), [{ N: 42 }]);
});

test("errors and cancellation", async () => {
  await assert.rejects(run("select nothing"), { code: "000904", sqlState: "42000" });
  const { statement, rows } = start("select system$wait(1, 'days')");
  const refused = assert.rejects(rows, { code: "000604" });
  const running = "select 1 from table(information_schema.query_history_by_session()) where end_time < start_time";
  while ((await run(running)).length < 2);
  await new Promise((resolve, reject) => statement.cancel((error) => (error ? reject(error) : resolve())));
  await refused;
});

test("PUT and GET", async () => {
  const file = path.join(FIRN_SCRATCH, "depths.csv");
  fs.writeFileSync(file, "1\n2\n");
  await run("create table depths (n int)");
  const put = async () => (await start(`put file://${file} @%depths`, { rowMode: "object" }).rows)[0].status;
  assert.deepEqual([await put(), await put()], ["UPLOADED", "SKIPPED"]);
  await run("copy into depths");
  assert.deepEqual(await run("select sum(n) from depths"), [[3]]);
  await run(`get @%depths file://${FIRN_SCRATCH}`);
  assert.equal(zlib.gunzipSync(fs.readFileSync(`${file}.gz`)).toString(), "1\n2\n");
});
