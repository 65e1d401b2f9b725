// The report's scripts are joined into one page, so each names what it takes from the others in a `global` comment.
// Scripts that are older than this check are left out of it.
const older = "answer axes bisection cells charts curves dom kernels logs memory pareto profile report roofline sampled search spread timeline trials";

export default [{
  files: ["plugins/reporters/html/*.js"],
  ignores: older.split(" ").map((name) => `plugins/reporters/html/${name}.js`),
  languageOptions: { sourceType: "script", globals: { document: "readonly" } },
  rules: {
    "eqeqeq": ["error", "always", { null: "ignore" }],
    "max-len": ["error", 120],
    "no-redeclare": "error",
    "no-shadow": "error",
    "no-undef": "error",
    "no-unreachable": "error",
    "no-unused-vars": "error",
    "no-var": "error",
    "prefer-const": "error",
  },
}];
