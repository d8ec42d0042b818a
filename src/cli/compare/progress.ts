import type { Observer } from "../../kube/read/observation.ts";
import type { Source, SourceGroup } from "../../sources/source.ts";

/** Counts the sources and objects that a comparison has read, for the progress line. */
export class Progress {
  readonly #sources = { wanted: 0, read: 0 };
  readonly #objects = { wanted: 0, read: 0 };
  #searching = 0;

  describe(): string {
    const [sources, objects] = [this.#sources, this.#objects];
    if (this.#searching > 0) return "Finding what is deployed";
    if (objects.wanted > 0) return `Comparing: ${objects.read} of ${objects.wanted} objects`;
    return sources.wanted > 1 ? `Reading sources: ${sources.read} of ${sources.wanted}` : "Reading sources";
  }

  ofSources(sources: readonly (Source | SourceGroup)[]): (Source | SourceGroup)[] {
    return sources.map((source) => ("members" in source ? this.#ofGroup(source) : this.#ofSource(source)));
  }

  ofObserver(observer: Observer): Observer {
    return {
      ...observer,
      observe: (addresses, seen, signal) => {
        this.#objects.wanted += addresses.length;
        const counted: typeof seen = (address, observation) => {
          this.#objects.read++;
          seen(address, observation);
        };
        return observer.observe(addresses, counted, signal);
      },
    };
  }

  #ofGroup(group: SourceGroup): SourceGroup {
    const members = async (signal: AbortSignal) => {
      this.#searching++;
      const found = await group.members(signal).finally(() => this.#searching--);
      return found.map((member) => this.#ofSource(member));
    };
    return { ...group, members };
  }

  #ofSource(source: Source): Source {
    this.#sources.wanted++;
    return { ...source, load: (signal, parsed) => source.load(signal, parsed).finally(() => this.#sources.read++) };
  }
}
