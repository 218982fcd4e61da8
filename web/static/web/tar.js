// Files as one POSIX tar. A Blob only refers to its files, so none is read into memory.
// It holds no times, so the same files always make the same bytes.

const BLOCK = 512;
const encode = (text) => new TextEncoder().encode(text);
const padding = (size) => new Uint8Array((BLOCK - (size % BLOCK)) % BLOCK);
const octal = (number, digits) => number.toString(8).padStart(digits, "0");

function header(type, size) {
  const block = new Uint8Array(BLOCK);
  const fields = { 0: "file", 100: "0000644", 124: octal(size, 11), 148: " ".repeat(8), 156: type, 257: "ustar\x0000" };
  for (const [at, text] of Object.entries(fields)) block.set(encode(text), Number(at));
  block.set(encode(`${octal(block.reduce((sum, byte) => sum + byte), 6)}\0`), 148);
  return block;
}

// A pax record begins with its own length, those digits included.
function record(key, value) {
  const rest = encode(` ${key}=${value}\n`).length;
  return `${rest + String(rest + String(rest).length).length} ${key}=${value}\n`;
}

export function tar(files) {
  const named = files.map((file) => [file.webkitRelativePath || file.name, file]);
  const parts = named.sort(([a], [b]) => (a < b ? -1 : 1)).flatMap(([path, file]) => {
    const pax = encode(record("path", path) + record("size", file.size));
    const size = file.size < 8 ** 11 ? file.size : 0;
    return [header("x", pax.length), pax, padding(pax.length), header("0", size), file, padding(file.size)];
  });
  return new Blob([...parts, new Uint8Array(2 * BLOCK)]);
}
