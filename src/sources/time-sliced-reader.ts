import { TimeSlice } from "../async/time-slice.ts";
import { newBudget, spend } from "../yaml/limits.ts";
import { declarationsOf } from "./manifest/objects.ts";
import { documentsOf } from "./manifest/read.ts";
import type { Declaration } from "./source.ts";

/** Reads the files of one source as `readManifests` does, but lets other work run between documents. */
export class TimeSlicedReader {
  readonly declarations: Declaration[] = [];
  readonly #budget = newBudget();
  readonly #turn = new TimeSlice();

  async read(content: Uint8Array | string, origin: string, signal: AbortSignal): Promise<Declaration[]> {
    spend(this.#budget, "bytes", Buffer.byteLength(content), { origin });
    for (const document of documentsOf(content, origin, this.#budget)) {
      for (const declaration of declarationsOf(document)) this.declarations.push(declaration);
      if (this.#turn.isOver) await this.#turn.yield(signal);
    }
    return this.declarations;
  }
}
