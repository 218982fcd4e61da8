const LARGEST_HELD_BYTES = 32 * 2 ** 20;

async function get(url, signal) {
  const response = await fetch(url, { signal });
  if (!response.ok) throw new Error(`${url} answered ${response.status}`);
  return response;
}

export const getJson = async (url, signal) => (await get(url, signal)).json();

/** A clip held in memory seeks at once and outlives the connection. A large one is streamed. */
export async function getClip(url, signal) {
  const response = await get(url, signal);
  if (response.headers.get("Content-Length") <= LARGEST_HELD_BYTES) {
    return URL.createObjectURL(await response.blob());
  }
  await response.body.cancel();
  return url;
}
