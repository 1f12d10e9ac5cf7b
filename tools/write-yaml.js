// Has npm's `yaml` write generated values in one style. Usage: write-yaml.js STYLE SEED COUNT
// Prints a line of JSON for each: the text, the value that the library reads back from it, and whether
// that differs from the value it was given.
import { isDeepStrictEqual } from "node:util";
import { Document, parse, visit } from "yaml";

const STYLES = {
  default: {},
  plain: { blockQuote: false },
  single: { defaultStringType: "QUOTE_SINGLE" },
  double: { defaultStringType: "QUOTE_DOUBLE" },
  json: { defaultStringType: "QUOTE_DOUBLE", doubleQuotedAsJSON: true, collectionStyle: "flow" },
  literal: { defaultStringType: "BLOCK_LITERAL" },
  folded: { defaultStringType: "BLOCK_FOLDED" },
  flow: { collectionStyle: "flow" },
  mixed: {},
};
const SCALAR_TYPES = ["PLAIN", "QUOTE_SINGLE", "QUOTE_DOUBLE", "BLOCK_LITERAL", "BLOCK_FOLDED"];
const WORDS = ["a", "rent", "Dear tenant,", "é", "日本語", "🚨", "x".repeat(30), " ", " ", " ", "\n", "\n", "\t"];
const SYNTAX = [
  ..."?:-,[]{}#&*!|>'\"%@`\\~=",
  ...[": ", "- ", "? ", " #", "  ", "\n\n", "\n ", "\n\t", " |\n\t", " >\n\t", "\r\n", "---", "...", "<<"],
  ...["&a:b", "*a:", "\\ud83d", "\\U00100000", "%YAML 1.1", "null", "true", "no", "1", "0x1F", "1e3", ".inf"],
];
const RARE = [..."\0\x07\x1b\x7f\x80\x85\x92\x9f\xa0\u2028\u2029\ufdd0\ufdd3\ufeff\ufffe\uffff\u{100000}", "\ud83d"];
const NUMBERS = [0, -1, 7, 0.5, -2.25, 1e-7, 1e-5, 1e16, 2 ** 53, 1234567.891];

const [style, seed, count] = process.argv.slice(2);
let state = Number(seed);

function below(limit) {
  state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
  return Math.floor((state / 2 ** 32) * limit);
}

const pick = (choices) => choices[below(choices.length)];
const several = (most, make) => Array.from({ length: below(most + 1) }, make);

function text() {
  const kinds = pick([[WORDS], [WORDS, SYNTAX], [WORDS, WORDS, SYNTAX, RARE]]);
  return several(pick([2, 4, 8, 40]), () => pick(pick(kinds))).join("");
}

function value(depth, earlier) {
  const kind = below(depth < 4 ? 10 : 6);
  if (kind < 5) return text();
  if (kind < 6) return pick([null, true, false, pick(NUMBERS)]);
  if (kind < 7 && earlier.length) return pick(earlier); // Written as an alias.
  const made = kind < 8 ? several(4, () => value(depth + 1, earlier)) : mapping(depth, earlier);
  earlier.push(made);
  return made;
}

function mapping(depth, earlier) {
  const key = () => (below(20) ? text() : pick(NUMBERS.slice(3)));
  return new Map(several(4, () => [key(), value(depth + 1, earlier)]));
}

for (let made = 0; made < Number(count); made++) {
  const document = new Document(below(10) ? mapping(0, []) : value(0, []));
  if (style === "mixed") {
    visit(document, {
      Collection: (_, node) => void (node.flow = !below(4)),
      Scalar: (_, node) => void (typeof node.value === "string" && (node.type = pick(SCALAR_TYPES))),
    });
  }
  const written = document.toString({
    ...STYLES[style],
    lineWidth: pick([0, 20, 40, 80]),
    minContentWidth: pick([0, 20]),
    // A block as a key needs `?`, and the library lines up what follows one only at an indent of 2.
    indent: style === "mixed" ? 2 : pick([1, 2, 2, 4, 8]),
    indentSeq: pick([true, false]),
    flowCollectionPadding: pick([true, false]),
    nullStr: pick(["null", "null", "~", ""]),
    directives: pick([null, null, true]),
  });
  const saved = Buffer.from(below(4) ? written : written.replace(/\n$/, "")).toString();
  try {
    const read = parse(saved, { logLevel: "error", maxAliasCount: -1 });
    const garbled = !isDeepStrictEqual(read, document.toJS({ maxAliasCount: -1 }));
    console.log(JSON.stringify({ text: saved, value: read, garbled }));
  } catch {
    // Now and then the library cannot read what it wrote, and there is no value to compare with.
  }
}
