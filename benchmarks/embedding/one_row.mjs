// Times plain objects: one_row.mjs MODEL ROWS. embedding.py describes the rows and the turns.
import { readFileSync } from "node:fs";
import { load } from "../../build/javascript/index.js";

const parsers = { s: String, n: Number, t: (text) => new Date(1000 * text), m: () => null };
const model = await load(process.argv[2]);
const lines = readFileSync(process.argv[3], "utf8").trimEnd().split("\n");
const cells = lines.map((line) => parsers[line[0]](line.slice(1)));
const rows = [];
for (let first = 0; first < cells.length; first += model.columns.length) {
  rows.push(Object.fromEntries(model.columns.map((name, at) => [name, cells[first + at]])));
}

process.stdin.on("data", () => {
  let sum = 0;
  const start = performance.now();
  for (const row of rows) sum += model.predict(row);
  const middle = performance.now();
  model.predict(rows);
  const unit = rows.length / 1000;
  console.log(`${(middle - start) / unit} ${(performance.now() - middle) / unit} ${sum}`);
});
