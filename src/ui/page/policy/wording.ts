/** Rewords a text shared with the command, which names a flag where the page has a link. */
export function forThePage(text: string): string {
  return text.replaceAll("see -o yaml", "see the JSON link above");
}
