version: 2
protocol: exec:redlock-using
seed: 1001974
clients: 3
ttl: 2s
work: 900ms
found: {seed: 1, case: 79}
verdicts: {exclusion: ok, lease: ok, token: n/a, data: ok, notice: ok, retention: broken, handover: ok, progress: ok, deadline: ok}
