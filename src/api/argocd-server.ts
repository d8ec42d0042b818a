/** Why this cannot be Argo CD's base URL, if it cannot. The text is not quoted, since it may hold a password. */
export function serverUrlProblem(text: string): string | undefined {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url?.protocol !== "https:" && url?.protocol !== "http:") return "must be an http or https URL";
  return url.username || url.password || url.search || url.hash ? "must have no user, query or fragment" : undefined;
}
