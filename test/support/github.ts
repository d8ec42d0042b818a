// A loopback fake of the issue, comment and label calls of GitHub's REST API, version 2022-11-28.
// Where the documentation is silent it takes the less helpful reading: a label that does not exist is not made.
import { httpServer } from "./http-server.ts";

export interface Issue {
  number: number;
  title: string;
  body: string | null;
  state: string;
  state_reason?: string;
  labels: string[];
  author: string;
  comments: string[];
  updatedAt: number;
  pull?: boolean;
  /** `hidden` is a transfer to a repository that the token cannot read. */
  fate?: "deleted" | "transferred" | "hidden";
}

type Answer = { status: number; headers?: Record<string, string>; json?: unknown };
/** `lost` carries the request out, and drops the connection. */
type Fault = { call: RegExp; answer: Answer | "lost" };
type Call = { method: string; url: URL; json };

const PREFIX = "/api/v3";
const BOT = "drift-bot";
const [HOME, ELSEWHERE] = ["/repositories/1", "/repositories/2"];

const refusal = (status: number, message: string): Answer => ({ status, json: { message } });
const invalid = (field: string, code = "invalid"): Answer => ({
  status: 422,
  json: { message: "Validation Failed", errors: [{ field, code }] },
});
const tooLong = (value: unknown, limit: number) => typeof value === "string" && Array.from(value).length > limit;

/** The repository `acme/shop`, until the test ends. */
export async function startGitHub(token = `ghp_${crypto.randomUUID()}`) {
  const github = new GitHub(token);
  const server = await httpServer((request, response) => {
    const answer = github.receive(request);
    if (answer === "lost") return void response.destroy();
    response.writeHead(answer.status, { "content-type": "application/json; charset=utf-8", ...answer.headers });
    response.end(JSON.stringify(answer.json ?? {}));
  });
  github.apiUrl = server.url + PREFIX;
  return github;
}

class GitHub {
  apiUrl = "";
  token: string;
  issues: Issue[] = [];
  labels: string[] = [];
  /** `METHOD /path`, for each request. */
  calls: string[] = [];
  /** Each answers one request. */
  faults: Fault[] = [];
  pushAccess = true;
  renamed = false;

  constructor(token: string) {
    this.token = token;
  }

  get open() {
    return this.issues.filter(({ state, author, fate }) => state === "open" && author === BOT && !fate);
  }

  get writes() {
    return this.calls.filter((call) => !call.startsWith("GET"));
  }

  add(issue: Partial<Issue>): Issue {
    const blank = { title: "A bug", body: null, state: "open", labels: [], author: "someone", comments: [] };
    const added = { ...blank, updatedAt: Date.now(), ...issue, number: this.issues.length + 1 };
    this.issues.push(added);
    return added;
  }

  receive({ method, url: target, headers, body }): Answer | "lost" {
    const url = new URL(target, this.apiUrl);
    const call = `${method} ${url.pathname.slice(PREFIX.length)}`;
    this.calls.push(call);
    if (!headers["user-agent"]) return refusal(403, "Request forbidden by administrative rules.");
    if (headers["x-github-api-version"] !== "2022-11-28") return refusal(400, "Unsupported version");
    if (headers.accept !== "application/vnd.github+json") return refusal(415, "Unsupported 'Accept' header");
    if (headers.authorization !== `Bearer ${this.token}`) return refusal(401, "Bad credentials");
    const at = this.faults.findIndex((fault) => fault.call.test(call));
    const fault = at < 0 ? undefined : this.faults.splice(at, 1)[0].answer;
    if (fault && fault !== "lost") return fault;
    const answer = this.route({ method, url, json: body ? JSON.parse(body) : undefined });
    return fault ?? answer;
  }

  private route(call: Call): Answer {
    const path = /^\/api\/v3(\/repos\/acme\/shop|\/repositories\/[12])(\/.*)$/i.exec(call.url.pathname);
    if (!path) return refusal(404, "Not Found");
    const [, repository, rest] = path;
    if (this.renamed && repository.startsWith("/repos/")) return this.moved(call, HOME + rest);
    const [, number, comments] = /^\/issues\/(\d+)(\/comments)?$/.exec(rest) ?? [];
    if (!number) return this.onRepository(call, rest);
    const issue = this.issues[Number(number) - 1];
    if (!issue || issue.fate === "hidden") return refusal(404, "Not Found");
    if (issue.fate === "deleted") return refusal(410, "This issue was deleted");
    if (issue.fate === "transferred" && repository !== ELSEWHERE) return this.moved(call, ELSEWHERE + rest);
    return comments ? this.onComments(call, issue) : this.onIssue(call, issue);
  }

  private moved({ method, url }: Call, path: string): Answer {
    return { status: method === "GET" ? 301 : 307, headers: { location: this.apiUrl + path + url.search } };
  }

  private onRepository(call: Call, path: string): Answer {
    const route = `${call.method} ${path}`;
    if (route === "GET /issues") return this.list(call);
    if (route === "POST /issues") return this.create(call.json);
    if (route === "POST /labels") return this.createLabel(call.json);
    const name = this.labels.find((label) => route === `GET /labels/${encodeURIComponent(label)}`);
    return name ? { status: 200, json: { name } } : refusal(404, "Not Found");
  }

  private list({ url }: Call): Answer {
    const state = url.searchParams.get("state") ?? "open";
    const labels = url.searchParams.get("labels")?.split(",") ?? [];
    const since = url.searchParams.get("since");
    if (since && !/^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ$/.test(since)) return invalid("since");
    const found = this.issues
      .filter((issue) => !since || issue.updatedAt > Date.parse(since))
      .filter((issue) => !issue.fate && (state === "all" || issue.state === state))
      .filter((issue) => labels.every((label) => issue.labels.includes(label)))
      .map((issue) => this.view(issue));
    return this.page(url, `${HOME}/issues`, url.searchParams.get("direction") === "asc" ? found : found.toReversed());
  }

  /** The next page is behind a cursor, and under the repository's id, so its URL cannot be guessed. */
  private page(url: URL, path: string, items: unknown[]): Answer {
    const size = Math.min(Number(url.searchParams.get("per_page") ?? 30), 100);
    const from = Number(atob(url.searchParams.get("after") ?? ""));
    const link = (offset: number, rel: string) => {
      const query = new URLSearchParams(url.searchParams);
      query.set("after", btoa(String(offset)));
      return `<${this.apiUrl}${path}?${query}>; rel="${rel}"`;
    };
    const links = [from > 0 && link(from - size, "prev"), from + size < items.length && link(from + size, "next")];
    const header = links.filter(Boolean).join(", ");
    return { status: 200, json: items.slice(from, from + size), headers: header ? { link: header } : {} };
  }

  private create({ title, body = null, labels = [] }): Answer {
    if (!title) return invalid("title", "missing_field");
    if (tooLong(title, 256)) return invalid("title");
    if (tooLong(body, 65_536)) return invalid("body");
    return { status: 201, json: this.view(this.add({ title, body, labels: this.settable(labels), author: BOT })) };
  }

  private settable(labels: string[]) {
    return this.pushAccess ? labels.filter((label) => this.labels.includes(label)) : [];
  }

  private createLabel({ name, color, description }): Answer {
    if (!this.pushAccess) return refusal(404, "Not Found");
    if (!/^[0-9a-f]{6}$/i.test(color)) return invalid("color");
    if (tooLong(description, 100)) return invalid("description");
    if (this.labels.includes(name)) return invalid("name", "already_exists");
    this.labels.push(name);
    return { status: 201, json: { name } };
  }

  private onIssue({ method, json }: Call, issue: Issue): Answer {
    if (method === "GET") return { status: 200, json: this.view(issue) };
    if (method !== "PATCH") return refusal(404, "Not Found");
    if (tooLong(json.title, 256)) return invalid("title");
    if (tooLong(json.body, 65_536)) return invalid("body");
    if (![undefined, "open", "closed"].includes(json.state)) return invalid("state");
    if (![undefined, "completed", "not_planned", "reopened"].includes(json.state_reason))
      return invalid("state_reason");
    const { labels, ...fields } = json;
    Object.assign(
      issue,
      fields,
      { updatedAt: Date.now() },
      labels && this.pushAccess && { labels: this.settable(labels) },
    );
    return { status: 200, json: this.view(issue) };
  }

  private onComments({ method, url, json }: Call, issue: Issue): Answer {
    if (method === "GET") {
      const comments = issue.comments.map((body) => ({ body }));
      return this.page(url, url.pathname.slice(PREFIX.length), comments);
    }
    if (!json.body || tooLong(json.body, 65_536)) return invalid("body");
    issue.comments.push(json.body);
    return { status: 201, json: { body: json.body } };
  }

  private view({ number, title, body, state, labels, author, comments, pull, fate }: Issue) {
    const url = `${this.apiUrl}${fate ? ELSEWHERE : HOME}/issues/${number}`;
    return {
      id: 1000 + number,
      number,
      url,
      comments_url: `${url}/comments`,
      title,
      body,
      state,
      labels: labels.map((name) => ({ name })),
      user: { login: author },
      comments: comments.length,
      ...(pull && { pull_request: { url } }),
    };
  }
}
