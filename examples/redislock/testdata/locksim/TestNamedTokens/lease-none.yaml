version: 1
protocol: TestNamedTokens
seed: 664899
clients: 2
names: [api, api-2]
ttl: 20s
rounds: 4
think: 200ms
found: {seed: 1, case: 4}
verdicts: {exclusion: broken, lease: broken, token: n/a, data: broken, progress: ok, deadline: ok}
digest: 71d5bafd752a1af9
