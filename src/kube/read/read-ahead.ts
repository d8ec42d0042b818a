import type { KubeError } from "../errors.ts";
import type { Page } from "../objects.ts";

/** The pages of a list, ending with the failure if there is one. */
export type Pages = AsyncGenerator<Page | KubeError>;

/** A list that was begun before all that is wanted of it was known. It holds its pages until they are taken. */
export class ListAhead {
  /** Undefined for every namespace. */
  readonly namespace: string | undefined;
  readonly #pages: Pages;
  readonly #isWorthGoingOn: (page: Page, pagesRead: number) => boolean;
  readonly #held: Promise<IteratorResult<Page | KubeError>>[] = [];
  #latest: Page | undefined;
  #taken = false;

  constructor(namespace: string | undefined, pages: Pages, isWorthGoingOn: (page: Page, pagesRead: number) => boolean) {
    this.namespace = namespace;
    this.#pages = pages;
    this.#isWorthGoingOn = isWorthGoingOn;
    this.#fetch();
  }

  /** Asks for the next page, if what is wanted by now is worth it. */
  advance(): void {
    const page = this.#latest;
    if (page && !page.last && !this.#taken && this.#isWorthGoingOn(page, this.#held.length)) this.#fetch();
  }

  /** The whole list, from its first page. */
  async *take(): Pages {
    this.#taken = true;
    this.#latest = undefined;
    for (let next = await this.#next(); !next.done; next = await this.#next()) yield next.value;
  }

  #next(): Promise<IteratorResult<Page | KubeError>> {
    return this.#held.shift() ?? this.#pages.next();
  }

  #fetch(): void {
    this.#latest = undefined;
    const next = this.#pages.next();
    this.#held.push(next);
    // An abort is for whoever takes the pages.
    next.then(({ done, value }) => this.#arrived(done ? undefined : value)).catch(() => {});
  }

  #arrived(page: Page | KubeError | undefined): void {
    if (!page || page instanceof Error || this.#taken) return;
    this.#latest = page;
    this.advance();
  }
}
