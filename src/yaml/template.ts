export const UNRENDERED =
  "this is an unrendered template, or a value with {{ }} that needs quotes. For a chart, use --helm RELEASE, " +
  "or render it first: helm template CHART --no-hooks | kubedrift diff -f -";

/** Tells a chart's template from other braces, on a line that does not parse. */
export const HELM_ACTION =
  /\{\{-? ?(?:\$?\.[A-Z]|(?:include|template|tpl|toYaml|required|default|printf|if|range|with) )/;
