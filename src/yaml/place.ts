/** Where an object is written: a file, or a source and key such as `configMap shop-manifests, key app.yaml`. */
export interface Place {
  origin: string;
  line?: number;
}

/** A source that cannot be read or parsed. The message names the cause and the place, and quotes no declared value. */
export class SourceError extends Error {
  override readonly name = "SourceError";
}

export function describePlace({ origin, line }: Place): string {
  return line === undefined ? origin : `${origin}, line ${line}`;
}

export function errorAt(place: Place, cause: string): SourceError {
  return new SourceError(`${describePlace(place)}: ${cause}`);
}
