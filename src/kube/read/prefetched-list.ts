import type { KubeError } from "../errors.ts";
import type { Page } from "../objects.ts";

/** The pages of a list, ending with the failure if there is one. */
export type Pages = AsyncGenerator<Page | KubeError>;

/** A list that starts while the sources are still being parsed. It keeps its pages until they are taken. */
export class PrefetchedList {
  /** Undefined for every namespace. */
  readonly namespace: string | undefined;
  readonly #pages: Pages;
  readonly #shouldContinue: (page: Page, pagesRead: number) => boolean;
  readonly #fetched: Promise<IteratorResult<Page | KubeError>>[] = [];
  #latest: Page | undefined;
  #taken = false;

  constructor(namespace: string | undefined, pages: Pages, shouldContinue: (page: Page, pagesRead: number) => boolean) {
    this.namespace = namespace;
    this.#pages = pages;
    this.#shouldContinue = shouldContinue;
    this.#fetch();
  }

  /** Asks for the next page, if the objects announced so far justify it. */
  advance(): void {
    const page = this.#latest;
    if (page && !page.last && !this.#taken && this.#shouldContinue(page, this.#fetched.length)) this.#fetch();
  }

  /** The whole list, from its first page. */
  async *take(): Pages {
    this.#taken = true;
    this.#latest = undefined;
    for (let next = await this.#next(); !next.done; next = await this.#next()) yield next.value;
  }

  #next(): Promise<IteratorResult<Page | KubeError>> {
    return this.#fetched.shift() ?? this.#pages.next();
  }

  #fetch(): void {
    this.#latest = undefined;
    const next = this.#pages.next();
    this.#fetched.push(next);
    // An abort is reported by `take`.
    next.then(({ done, value }) => this.#arrived(done ? undefined : value)).catch(() => {});
  }

  #arrived(page: Page | KubeError | undefined): void {
    if (!page || page instanceof Error || this.#taken) return;
    this.#latest = page;
    this.advance();
  }
}
