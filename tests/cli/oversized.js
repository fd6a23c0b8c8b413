// A config past each stated limit, with the message that it should get.
const lines = (count, line) => Array.from({ length: count }, (_, index) => line(index)).join('\n')
const doubling = (wrap) =>
  `a0: &a0 { k: v }\n${lines(14, (i) => `a${i + 1}: &a${i + 1} ${wrap(`*a${i},`.repeat(9))}`)}`

export const OVERSIZED = {
  size: ['#'.repeat(4 * 1024 * 1024 + 1), /larger than 4 MiB/],
  'flow nesting': ['['.repeat(4_000_000), /nested more than 32 levels/],
  'block nesting': ['- '.repeat(2_000_000), /nested more than 32 levels/],
  'an alias in its own anchor': ['&a [*a]', /nested more than 32 levels deep, aliases included/],
  'a merge of its own map': ['&a { <<: *a }', /nested more than 32 levels deep, aliases included/],
  values: [`[${'0,'.repeat(2_000_000)}]`, /more than 300,000 keys and values/],
  'empty maps': [`[${'{},'.repeat(440_000)}]`, /more than 300,000 keys and values/],
  'aliases of aliases': [doubling((list) => `[${list}]`), /300,000 keys and values, aliases/],
  'merges of merges': [doubling((list) => `{ <<: [${list}] }`), /300,000 keys and values, aliases/],
  'aliases of a long text': [`[&a ${'x'.repeat(1e6)}${', *a'.repeat(1e5)}]`, /4 MiB, aliases/],
  anchors: [lines(200_000, (i) => `- &a${i} x`), /more than 1,000 anchors/],
  directives: [`${lines(200_000, (i) => `%TAG !a${i}! x`)}\n---`, /more than 1,000 anchors/],
  rules: [`limits:\n${lines(20_001, (i) => `- model: m${i}`)}`, /too many rules/],
  upstreams: [`upstreams:\n${lines(1001, () => '- url: http://a')}`, /more than 1,000 items/],
  hosts: [`allowedHosts: ${'a,'.repeat(1001)}`, /more than 1,000 items/],
}
