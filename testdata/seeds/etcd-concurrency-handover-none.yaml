version: 2
protocol: etcd-concurrency
clients: 3
locks: [jobs/1, jobs]
ttl: 30s
work: 15s
verdicts: {exclusion: ok, lease: ok, token: n/a, data: ok, notice: ok, retention: n/a, handover: broken, progress: ok, deadline: ok}
digest: bf13d071812e4a76
