/** Whether this name or address, without brackets, is loopback whatever DNS says. */
export function isLoopback(host: string): boolean {
  return /^(?:localhost|::1|127(?:\.(?:25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)){3})$/i.test(host);
}
