import javascript from "@eslint/js";
import { defineConfig } from "eslint/config";
import typescript from "typescript-eslint";

export default defineConfig(
  javascript.configs.recommended,
  // The type checker knows which names a browser has, and which Node.
  { rules: { "no-undef": "off" } },
  {
    files: ["**/*.ts", "**/cli/**/*.cjs"],
    extends: [typescript.configs.strictTypeChecked],
    languageOptions: { parserOptions: { project: "tsconfig*.json", tsconfigRootDir: import.meta.dirname } },
  },
  { files: ["**/*.cjs"], rules: { "@typescript-eslint/no-require-imports": "off" } },
);
