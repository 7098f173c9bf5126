import { parse, View } from 'vega';
import { compile, type TopLevelSpec } from 'vega-lite';

/** Draws a Vega-Lite chart, on white so that it can be read on a dark page too. */
export function toSvg(spec: object): Promise<string> {
  return new View(parse(compile({ ...spec, background: 'white' } as TopLevelSpec).spec), { renderer: 'none' }).toSVG();
}
