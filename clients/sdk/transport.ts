export interface HttpRequest {
  method: string;
  /** With its query, from `/v1` on. */
  path: string;
  headers: Record<string, string>;
  body?: Uint8Array<ArrayBuffer>;
  signal?: AbortSignal;
}

export interface HttpResponse {
  status: number;
  contentType: string;
  /** The body, piece by piece. Throws if it is cut short. */
  text: AsyncIterable<string>;
  close(): void;
}

/** One address of the daemon. */
export interface Endpoint {
  url: string;
  token?: string;
  /** Resolves once a response begins. An error with the code ECONNREFUSED means that nothing was delivered. */
  send(request: HttpRequest): Promise<HttpResponse>;
}

/** All that a client needs from its platform. */
export interface Transport {
  /** The caller's environment, from which runs take their keys. */
  readonly env: Record<string, string>;
  /** Where the next request goes. `retrying`: the last one got no answer. */
  endpoint(retrying: boolean): Endpoint | Promise<Endpoint>;
  /** Whether the daemon answers again. `mayStart`: nobody stopped it on purpose. */
  isBack(mayStart: boolean): Promise<boolean>;
}
