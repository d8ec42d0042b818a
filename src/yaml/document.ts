import type { Json } from "../json/value.ts";
import type { Place } from "./place.ts";

/** One top-level value of a file. */
export interface Document {
  value: Json;
  place: Place;
  /** The lines of the objects inside a list, as far as they are known. */
  itemLines: ReadonlyMap<unknown, number>;
}

/** Yields undefined wherever the parse may be paused. */
export type DocumentSteps = Generator<Document | undefined, void>;

/** A part of a file, and the line on which it starts. */
export interface TextSpan {
  text: string;
  origin: string;
  line: number;
}
