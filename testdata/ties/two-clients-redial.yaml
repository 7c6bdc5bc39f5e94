# Two clients of one node lose their connections, and dial again at one instant.
version: 2
protocol: etcd-cas
seed: 65681
clients: 3
locks: [a.b, a.b.c]
ttl: 20s
rounds: 6
work: 400ms
think: 1s
patience: 40s
renew: false
reenter: true
on-error: reuse
faults:
  - {kind: partition, client: A, at: after-grant, round: 5, for: 24s, mode: reply}
  - {kind: partition, client: A, at: waiting, after: 100ms, for: 22s, mode: refuse}
  - {kind: partition, client: B, at: waiting, round: 4, after: 100ms, for: 30s, mode: reply}
verdicts: {exclusion: ok, lease: ok, token: n/a, data: ok, notice: n/a, retention: n/a, handover: ok, progress: ok, deadline: ok}
digest: 2f35b09d5102b04e
