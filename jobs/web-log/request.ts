/** One logged request. It has no client field, so no report can depend on one. */
export interface Request {
  /** ISO 8601 in the server's own zone, such as `1995-07-01T04:00-04:00`. */
  hour: string;
  /** Without its query, which can name a visitor. `-` if the request line holds no URL. */
  url: string;
  status: string;
  bytes: number;
}

const MONTHS = ['jan', 'feb', 'mar', 'apr', 'may', 'jun', 'jul', 'aug', 'sep', 'oct', 'nov', 'dec'];

// host ident user [01/Jul/1995:04:29:05 -0400] "GET /ksc.html HTTP/1.0" 200 7074 "referrer" "agent"
const CLIENT = /^[^"]+? /;
const DATE = /\[(?<day>0[1-9]|[12]\d|3[01])\/(?<month>[A-Za-z]{3})\/(?<year>\d{4})/;
const TIME = /:(?<hour>[01]\d|2[0-3]):\d\d:\d\d (?<zoneHours>[+-]\d\d)(?<zoneMinutes>\d\d)\]/;
/** Apache escapes a quote inside the request; NCSA httpd did not, so one in the middle of a word is let through. */
const REQUEST_LINE = / "(?<requestLine>(?:[^"\\]|\\.|(?<! )"(?! ))*)"/;
const RESPONSE = / (?<status>\d{3}) (?<bytes>\d{1,15}|-)(?:[ \t]|$)/;
const ENTRY = new RegExp([CLIENT, DATE, TIME, REQUEST_LINE, RESPONSE].map((part) => part.source).join(''));

/** HTTP/0.9 requests have no protocol, and careless clients leave spaces in the URL. */
const METHOD_AND_URL = /^[A-Za-z-]+ +(?!HTTP\/)(?<url>[^ ?#][^?#]*?)(?:[?#].*| +HTTP\/[\d.]+ *| *)$/;

/** Reads a line of Common or Combined Log Format; `undefined` if it is neither. */
export function parseRequest(line: string): Request | undefined {
  const entry = ENTRY.exec(line)?.groups;
  if (entry === undefined) return undefined;
  const month = MONTHS.indexOf(entry.month.toLowerCase()) + 1;
  if (month === 0) return undefined;

  const date = `${entry.year}-${String(month).padStart(2, '0')}-${entry.day}`;
  const url = METHOD_AND_URL.exec(entry.requestLine)?.groups?.url ?? '-';
  return {
    hour: `${date}T${entry.hour}:00${entry.zoneHours}:${entry.zoneMinutes}`,
    // A tab would end the shuffle key early.
    url: url.replaceAll('\t', '%09'),
    status: entry.status,
    bytes: entry.bytes === '-' ? 0 : Number(entry.bytes),
  };
}
