export * from "../../yaml/limits.ts";
