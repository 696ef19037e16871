// Lint rules for the viewer and its tests. tsc finds undefined names, since it sees all the files.
import js from "@eslint/js";

const asMarkup = ["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({
  property,
  message: "Users' text goes in through textContent.",
}));

export default [
  js.configs.recommended,
  {
    rules: {
      eqeqeq: "error",
      "no-undef": "off",
      "no-var": "error",
      "prefer-const": "error",
      "no-restricted-properties": ["error", ...asMarkup],
    },
  },
  {
    // The page's scripts share one scope, so a top-level name may be for another file.
    files: ["autograd/**/*.js"],
    languageOptions: { sourceType: "script" },
    rules: { "no-unused-vars": ["error", { vars: "local" }] },
  },
];
