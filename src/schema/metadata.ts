import { isReprintedAutoscalerAnnotation } from "./autoscaler-annotations.ts";
import { annotationRule, finalizerRule, labelRule } from "./defaults/system-metadata.ts";
import { ASSIGNED, IGNORED, type Rule } from "./rule.ts";
import { ANY, type Shape, type Slot } from "./shape.ts";

const text: Slot = { shape: { type: "scalar" }, keepsEmpty: false };
const entry: Slot = { ...text, keepsEmpty: true, nullBecomes: "" };
const textMap: Shape = { type: "map", atomic: false, values: entry };
const ownerReference: Slot = { ...ANY, shape: { type: "struct", atomic: true, open: true, fields: new Map() } };

const slot = (shape: Shape, rule: Rule): Slot => ({ shape, keepsEmpty: false, rule });

const annotations: Rule = {
  ...annotationRule,
  ignored: (found) => annotationRule.ignored?.(found) || isReprintedAutoscalerAnnotation(found),
};

const SERVER_FIELDS = [
  "name",
  "namespace",
  "generateName",
  "uid",
  "resourceVersion",
  "generation",
  "creationTimestamp",
  "deletionGracePeriodSeconds",
  "selfLink",
  "managedFields",
];

/** The metadata of an object itself, which is the same for every kind and needs no schema from the server. */
export const metadataSlot: Slot = {
  keepsEmpty: false,
  shape: {
    type: "struct",
    atomic: false,
    open: false,
    fields: new Map([
      ...SERVER_FIELDS.map((name): [string, Slot] => [name, { ...ANY, rule: IGNORED }]),
      // Somebody deleted the object, and only a finalizer keeps it: that is drift.
      ["deletionTimestamp", { ...text, rule: { ignored: ({ live }) => live === undefined } }],
      ["labels", slot(textMap, labelRule)],
      ["annotations", slot(textMap, annotations)],
      ["finalizers", slot({ type: "list", identity: "value", items: entry }, finalizerRule)],
      ["ownerReferences", slot({ type: "list", identity: ["uid"], items: ownerReference }, ASSIGNED)],
    ]),
  },
};
