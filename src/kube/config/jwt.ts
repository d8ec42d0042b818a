import { tryParseJson } from "../../json/text.ts";
import { member } from "../../json/value.ts";

/** When a token expires, if it is a JWT that says so. Its signature is for the server to check. */
export function tokenExpiry(token: string): Date | undefined {
  const seconds = member(tryParseJson(Buffer.from(token.split(".")[1] ?? "", "base64url").toString()), "exp");
  return typeof seconds === "number" ? new Date(seconds * 1000) : undefined;
}
