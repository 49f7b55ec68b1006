// Scores the cases and tries mistakes, in Node or in a browser. test_javascript.py reads the result.
import { load } from "./hornbeam/index.js";
import cases from "./rows.mjs";

function refusal(call) {
  try {
    return `not refused: ${call()}`;
  } catch (error) {
    return error.message;
  }
}

async function score(name, rows) {
  const model = await load(new URL(`${name}.hbm`, import.meta.url));
  return {
    singly: rows.map((row) => model.predictOutputs(row)),
    together: model.predictOutputs(rows),
    labels: model.classes.length > 0 ? model.predictLabel(rows) : [],
    reasons: model.reasons(rows[0]).map(({ column, effect }) => [column, effect]),
  };
}

async function behave(content) {
  const warnings = [];
  console.warn = (warning) => warnings.push(warning);
  const damaged = (bytes) => load(bytes).catch((error) => error.message);
  const model = await load(content.buffer);
  const row = cases.default[1];
  const { city, ...lacking } = row;
  const first = model.predict(row);
  const result = {
    metadata: model.metadata,
    cut: await damaged(content.subarray(0, 1000)),
    changed: await damaged(content.map((byte, at) => (at === 1000 ? ~byte : byte))),
    empty: await damaged(new Uint8Array()),
    notBytes: await damaged({}),
    absentFile: await damaged(new URL("absent.hbm", import.meta.url)),
    absent: refusal(() => model.predict(lacking)),
    wrong: refusal(() => model.predict([row, { ...row, member: "😀" }])),
    nested: refusal(() => model.predict({ ...row, city: [] })),
    invalidDate: refusal(() => model.predict({ ...row, placed: new Date("never") })),
    noRow: refusal(() => model.predict(null)),
    noOutput: refusal(() => model.reasons(row, 1)),
    gaps: [null, undefined, Number.NaN].map((gap) => model.predict({ ...row, city: gap })),
    spaced: model.predict({ ...lacking, "city ": city }),
    someLack: model.predict([lacking, row]),
    none: model.predict([]),
    // The memory has to grow for these.
    many: [...new Set(model.predict(Array(200_000).fill(row)))],
    long: model.predict({ ...row, city: "é".repeat(20_000_000) }),
    zoneless: [1, 2].map((day) => model.predict({ ...row, placed: `2024-03-0${day}T08:00` })),
    isUnchanged: model.predict(row) === first,
    warnings,
  };
  model.close();
  model.close();
  return { ...result, closed: refusal(() => model.predict(row)) };
}

export async function report(content) {
  const found = { behaviour: await behave(content) };
  for (const [name, rows] of Object.entries(cases)) found[name] = await score(name, rows);
  return JSON.stringify(found);
}
