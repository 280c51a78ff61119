// Figures as text.

/** Making a formatter takes far longer than using one. */
export function cached(make) {
  const made = new Map();
  return (options) => {
    const key = JSON.stringify(options);
    return made.get(key) ?? made.set(key, make(options)).get(key);
  };
}

const formatter = cached((options) => new Intl.NumberFormat("en-US", options));

export const format = (value, options) => formatter(options).format(value).replace("-", "−");
export const count = (value) => format(value, {});
export const counted = (value, noun) => `${count(value)} ${noun}${value === 1 ? "" : "s"}`;
export const compact = (value) =>
  format(Math.round(value) || 0, { notation: "compact", maximumSignificantDigits: 3 });
export const percent = (share) => format(share, { style: "percent" });
export const clock = (seconds) => `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;
export const sum = (values) => values.reduce((total, value) => total + value, 0);
export const sentence = (message) => message[0].toUpperCase() + message.slice(1);

export function dollars(value, digits = value !== 0 && Math.abs(value) < 0.01 ? 4 : 2) {
  return format(value, { style: "currency", currency: "USD", minimumFractionDigits: digits });
}

export function bytes(value) {
  const rounded = Number(Math.round(value).toPrecision(3));
  const power = Math.min(Math.floor(Math.log10(Math.max(rounded, 1)) / 3), 4);
  return `${count(rounded / 1000 ** power)} ${["B", "kB", "MB", "GB", "TB"][power]}`;
}

export function duration(ms) {
  if (ms < 1000) return `${count(Math.round(ms))} ms`;
  const [size, unit] = ms < 300_000 ? [1000, "s"] : ms < 7_200_000 ? [60_000, "min"] : [3_600_000, "h"];
  return `${format(ms / size, { maximumFractionDigits: 1 })} ${unit}`;
}
